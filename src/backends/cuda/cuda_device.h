#pragma once

#include "backends/device.h"
#include "backends/host/host_device.h"

namespace tutti::detail {

std::vector<DeviceInfo> list_cuda_devices();
std::unique_ptr<Device> open_cuda_device(const DeviceInfo& info);
/// For CUDA host code, in a process that sees only this device.
std::unique_ptr<Accelerator> open_cuda_accelerator(const DeviceInfo& info);

}  // namespace tutti::detail
