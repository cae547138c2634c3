#pragma once

#include <optional>
#include <string>
#include <vector>

#include "job/job.h"
#include "space/space.h"

namespace tutti::detail {

/// Every combination of the constants' values. Each names all constants; there is at least one.
std::vector<NamedValues> problems_of(const Job& job);

/// The constants, plus device.name, device.backend, device.architecture and the device's attributes.
Scope scope_of(const NamedValues& constants, const DeviceModel& device);

enum class LaunchLimits { ignore, apply };

/// The restricted space. LaunchLimits::apply also drops blocks and shared memory past the device's limits.
Space space_of(const Job& job, const NamedValues& constants, const DeviceModel& device, LaunchLimits limits);

/// Why this job cannot run on this device, such as a lack of double precision.
std::optional<std::string> unsupported_reason(const Job& job, const DeviceModel& device);

}  // namespace tutti::detail
