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

DeviceModel generic_device(Backend backend) {
    using Integer = std::int64_t;
    return {backend,
            "generic GPU",
            "sm_90",
            {{"max_threads_per_block", Integer{1024}},
             {"max_block_x", Integer{1024}},
             {"max_block_y", Integer{1024}},
             {"max_block_z", Integer{64}},
             {"max_shared_memory_per_block", Integer{48 * 1024}},
             {"max_shared_memory_per_block_optin", Integer{227 * 1024}},
             {"max_registers_per_block", Integer{65536}},
             {"constant_memory", Integer{65536}},
             {"memory", Integer{80} << 30},
             {"max_buffer", Integer{80} << 30},
             {"l2_cache", Integer{50} << 20},
             {"multiprocessors", Integer{132}},
             {"warp_size", Integer{32}},
             {"compute_capability", Integer{backend == Backend::cuda ? 90 : 0}},
             {"float16", true},
             {"float64", true},
             {"textures", backend == Backend::cuda},
             {"energy", true}}};
}

}  // namespace tutti
