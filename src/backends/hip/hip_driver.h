#pragma once

#include "backends/hip/hip_api.h"

namespace tutti::detail::hip {

/// Loads HIP's runtime on first use. Throws if there is none.
const Driver& driver();

/// As HIP numbers them.
std::vector<DeviceInfo> list_visible_devices();

/// Makes the device at that one's PCI address current.
void select_device(const DeviceInfo& info);

}  // namespace tutti::detail::hip
