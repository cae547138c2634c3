#pragma once

#include "backends/cuda/cuda_driver.h"

namespace tutti::detail::cuda {

class CudaBuffer final : public Buffer {
public:
    CudaBuffer(const BufferLayout& layout, CUstream stream);

    void write(std::string_view bytes) override;
    void read(std::span<char> bytes) override;
    void copy_from(Buffer& source) override;
    std::uint64_t address() const override { return memory_.get() + layout_.offset; }
    /// What a kernel receives: an address, or a texture object.
    std::uint64_t handle(LaunchArgument::Kind kind) const;

private:
    void create_texture(const TextureFormat& format);
    void refresh_array();

    BufferLayout layout_;
    CUstream stream_;
    Owned<CUdeviceptr> memory_{driver().cuMemFree};
    Owned<CUarray> array_{driver().cuArrayDestroy};
    Owned<CUtexObject> texture_{driver().cuTexObjectDestroy};
};

}  // namespace tutti::detail::cuda
