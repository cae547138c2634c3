#pragma once

#include "backends/gpu/gpu_driver.h"

namespace tutti::detail::gpu {

class GpuBuffer : public Buffer {
public:
    GpuBuffer(const Driver& api, const BufferLayout& layout, Stream stream);

    void write(std::string_view bytes) override;
    void read(std::span<char> bytes) override;
    void copy_from(Buffer& source) override;
    std::uint64_t address() const override { return memory_.get() + layout_.offset; }
    /// What a kernel receives.
    virtual std::uint64_t handle(LaunchArgument::Kind kind) const;

protected:
    const BufferLayout& layout() const { return layout_; }

private:
    const Driver& api_;
    BufferLayout layout_;
    Stream stream_;
    Owned<Address> memory_{api_.free};
};

}  // namespace tutti::detail::gpu
