#pragma once

#include <fmt/core.h>

#include <algorithm>
#include <string>
#include <vector>

#include "core/device_info.h"

namespace tutti::detail {

/// Why a compiler of that major version, with those targets, cannot serve the model; empty if it can.
inline std::string toolkit_objection(const std::string& compiler, int major,
                                     const std::vector<int>& capabilities, const DeviceModel& model) {
    const std::int64_t capability = model.attribute("compute_capability");
    if (std::ranges::count(capabilities, capability) == 0) {
        const bool is_too_old = !capabilities.empty() && capability < std::ranges::min(capabilities);
        return fmt::format("{} does not know {}, which needs {} one", compiler, model.architecture,
                           is_too_old ? "an older" : "a newer");
    }
    // A driver loads the cubins of any Toolkit of its own major version.
    const std::int64_t driver = model.attribute("driver_cuda_version");
    if (driver == 0 || driver / 1000 >= major) return "";
    return fmt::format("{} is too new for a driver of CUDA {}.{}", compiler, driver / 1000,
                       driver % 1000 / 10);
}

}  // namespace tutti::detail
