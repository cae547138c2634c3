#pragma once

#include "backends/device.h"

namespace tutti::detail {

std::vector<DeviceInfo> list_opencl_devices();
std::unique_ptr<Device> open_opencl_device(const DeviceInfo& info);

}  // namespace tutti::detail
