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

    /// A comparison that can be made after any number of launches. The buffers must outlive it.
    std::unique_ptr<Sequence> prepare(Buffer& actual, Buffer& wanted, Buffer& initial,
                                      const BufferLayout& layout, CompareAs kind, const Tolerance& tolerance);
    bool surely_agree(Sequence& comparison);

private:
    Device& device_;
    Module& support_;
    std::unique_ptr<Buffer> doubt_;
    bool is_doubt_cleared_ = false;
};

CompareAs compare_as(ElementType type);

}  // namespace tutti::detail
