#include "store/format.h"

#include <fmt/core.h>

namespace tutti::detail {

void require_readable_version(std::uint32_t version) {
    if (version <= format_version) return;
    throw NewerFormat(
        fmt::format("it has format version {}, and this tutti reads up to {}", version, format_version));
}

Status stored_status(std::string_view name) {
    if (const auto status = parse_status(name)) return *status;
    throw NewerFormat(fmt::format("it holds the status '{}', which this tutti does not know", name));
}

}  // namespace tutti::detail
