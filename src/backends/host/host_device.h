#pragma once

#include "backends/device.h"

namespace tutti::detail {

/// The GPU that host code drives by itself. This base stands for none.
class Accelerator {
public:
    virtual ~Accelerator() = default;
    /// Keeps the memory ready for asynchronous copies while the result lives.
    virtual std::shared_ptr<void> pin(void* /*memory*/, std::size_t /*bytes*/) { return nullptr; }
    /// Waits for work that the code left running, and throws if any of it faulted.
    virtual void finish() {}
};

DeviceInfo describe_host();
std::unique_ptr<Device> open_host_device(std::unique_ptr<Accelerator> accelerator);

}  // namespace tutti::detail
