#include "core/device_info.h"

#include <algorithm>
#include <array>

namespace tutti {
namespace {

constexpr std::array<std::string_view, 4> backend_names{"cuda", "opencl", "host", "replay"};

}  // namespace

std::string_view name_of(Backend backend) { return backend_names.at(static_cast<std::size_t>(backend)); }

std::optional<Backend> parse_backend(std::string_view name) {
    const auto* found = std::ranges::find(backend_names, name);
    if (found == backend_names.end()) return std::nullopt;
    return static_cast<Backend>(found - backend_names.begin());
}

std::int64_t DeviceModel::attribute(std::string_view key) const {
    const Value* value = find_value(attributes, key);
    return value == nullptr ? 0 : static_cast<std::int64_t>(to_number(*value).value_or(0));
}

}  // namespace tutti
