#pragma once

#include <memory>

#include "backends/device.h"
#include "backends/support_program.h"
#include "evaluation/comparison.h"

namespace tutti::detail {

/// Compares buffers where they are. It can only pass them: on any doubt the host looks, and says what is
/// wrong.
class DeviceComparer {
public:
    DeviceComparer(Device& device, Module& support);

    bool surely_agree(Buffer& actual, Buffer& wanted, const BufferLayout& layout, CompareAs kind,
                      const Tolerance& tolerance);

private:
    Device& device_;
    Module& support_;
    std::unique_ptr<Buffer> doubt_;
};

CompareAs compare_as(ElementType type);

}  // namespace tutti::detail
