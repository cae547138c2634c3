#include "slurm/node_group.h"

#include <fmt/core.h>

#include <charconv>
#include <sstream>

#include "backends/traits.h"
#include "core/error.h"

namespace tutti::detail {
namespace {

std::uint64_t group_count(const std::string& key, const std::string& text, std::uint64_t least) {
    constexpr std::uint64_t most = 1'000'000;
    std::uint64_t count = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), count);
    if (error != std::errc() || end != text.data() + text.size() || count < least || count > most) {
        throw InputError(
            fmt::format("{} must be a whole number from {} to {}, not '{}'", key, least, most, text));
    }
    return count;
}

std::string group_memory(const std::string& text) {
    const std::size_t unit = text.find_first_not_of("0123456789");
    const bool has_unit = unit > 0 && unit + 1 == text.size() && text.find_first_of("KMGTkmgt") == unit;
    if (has_unit || (unit == std::string::npos && !text.empty())) return text;
    throw InputError(fmt::format("mem must be a size such as 500M or 64G, not '{}'", text));
}

}  // namespace

void set_group_key(NodeGroup& group, const std::string& key, const std::string& value) {
    if (key == "nodes") {
        group.nodes = group_count(key, value, 1);
    } else if (key == "gpus") {
        const std::size_t count_start = value.rfind(':') + 1;
        group.gpu_type = value.substr(0, count_start > 0 ? count_start - 1 : 0);
        group.gpus = group_count(key, value.substr(count_start), 0);
    } else if (key == "cpus") {
        group.cpus = group_count(key, value, 1);
    } else if (key == "mem") {
        group.memory = group_memory(value);
    } else if (key == "partition") {
        group.partition = value;
    } else if (key == "constraint") {
        group.constraint = value;
    } else if (key == "backend") {
        if (find_backend(value) == nullptr)
            throw InputError(fmt::format("backend must be {}, not '{}'", backend_choices(), value));
        group.backend = value;
    } else if (key == "platform") {
        group.platform = value;
    } else if (key == "device") {
        group.device = value;
    } else if (key == "compile_only") {
        if (value != "true" && value != "false") throw InputError("compile_only must be true or false");
        group.compile_only = value == "true";
    } else {
        throw InputError(fmt::format("unknown key '{}' in --group{}", key,
                                     suggest(key, {"nodes", "gpus", "cpus", "mem", "partition", "constraint",
                                                   "backend", "platform", "device", "compile_only"})));
    }
}

NodeGroup parse_group(const std::string& text, NodeGroup defaults) {
    std::istringstream parts(text);
    for (std::string part; std::getline(parts >> std::ws, part, ',');) {
        const std::size_t equals = part.find('=');
        if (equals == std::string::npos || equals + 1 == part.size()) {
            throw InputError(fmt::format("--group takes KEY=VALUE,KEY=VALUE, and '{}' has no value", part));
        }
        set_group_key(defaults, part.substr(0, equals), part.substr(equals + 1));
    }
    return defaults;
}

}  // namespace tutti::detail
