#pragma once

#include "backends/cuda/cuda_driver.h"
#include "backends/gpu/gpu_buffer.h"

namespace tutti::detail::cuda {

/// A buffer that kernels read through a texture object.
class CudaTexture final : public gpu::GpuBuffer {
public:
    CudaTexture(const BufferLayout& layout, const TextureFormat& format, gpu::Stream stream);

    void write(std::string_view bytes) override;
    void copy_from(Buffer& source) override;
    std::uint64_t handle(LaunchArgument::Kind kind) const override;

private:
    void refresh_array();

    std::size_t rows_;
    Owned<CUarray> array_{driver().cuArrayDestroy};
    Owned<CUtexObject> texture_{driver().cuTexObjectDestroy};
};

}  // namespace tutti::detail::cuda
