#pragma once

#include "backends/gpu/gpu_timer.h"

namespace tutti::detail::gpu {

/// Works on one stream of the driver's current device. Its modules are GpuModules.
class GpuDevice : public Device {
public:
    std::unique_ptr<Buffer> allocate(const BufferLayout& layout) override;
    std::unique_ptr<Sequence> prepare(const std::vector<Launch>& launches, unsigned repeats) override;
    void use_support(Module& module) override;
    bool first_launch_counts() const override { return true; }

protected:
    GpuDevice(const Driver& api, Backend backend);

    Stream stream() const { return stream_.get(); }
    /// For a process that a tool watches. Tools make each launch wait for its kernel, which the timer's hold
    /// cannot work with, and they would report on every launch of its calibration.
    std::unique_ptr<Sequence> prepare_untimed(const std::vector<Launch>& launches) const;

private:
    const Driver& api_;
    Backend backend_;
    Owned<Stream> stream_{api_.destroy_stream};
    std::unique_ptr<Timer> timer_;
};

}  // namespace tutti::detail::gpu
