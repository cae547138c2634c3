#include "api/devices.h"

#include <fmt/core.h>

#include "backends/traits.h"

namespace tutti::detail {

DeviceFilter filter_of(const Devices& devices) {
    DeviceFilter filter{std::nullopt, devices.platform, devices.device, devices.compile_only};
    if (devices.backend.empty()) return filter;
    const BackendTraits* traits = find_backend(devices.backend);
    if (traits == nullptr)
        throw InputError(fmt::format("--backend takes {}, not '{}'", backend_choices(), devices.backend));
    filter.backend = traits->backend;
    return filter;
}

}  // namespace tutti::detail
