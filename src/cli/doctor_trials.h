#pragma once

#include <stop_token>
#include <string>
#include <vector>

#include "core/device_info.h"

namespace tutti::detail {

/// Runs right and faulty kernels on the device, in its backend's first language, which has the prelude. Gives
/// a line for each that ended as it should, and warns of the others.
std::vector<std::string> try_thoroughly(const DeviceInfo& device, const std::stop_token& stop);

}  // namespace tutti::detail
