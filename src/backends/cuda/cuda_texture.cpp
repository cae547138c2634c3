#include "backends/cuda/cuda_texture.h"

#include <fmt/core.h>

#include <algorithm>

namespace tutti::detail::cuda {
namespace {

CUarray_format array_format(ElementType type) {
    switch (type) {
        case ElementType::int8:
            return CU_AD_FORMAT_SIGNED_INT8;
        case ElementType::int16:
            return CU_AD_FORMAT_SIGNED_INT16;
        case ElementType::int32:
            return CU_AD_FORMAT_SIGNED_INT32;
        case ElementType::uint8:
            return CU_AD_FORMAT_UNSIGNED_INT8;
        case ElementType::uint16:
            return CU_AD_FORMAT_UNSIGNED_INT16;
        case ElementType::uint32:
            return CU_AD_FORMAT_UNSIGNED_INT32;
        case ElementType::float16:
            return CU_AD_FORMAT_HALF;
        case ElementType::float32:
            return CU_AD_FORMAT_FLOAT;
        default:
            throw InputError(fmt::format("a texture cannot hold {}", name_of(type)));
    }
}

}  // namespace

CudaTexture::CudaTexture(const BufferLayout& layout, const TextureFormat& format, gpu::Stream stream)
    : GpuBuffer(common_calls(), layout, stream), rows_(std::max<std::size_t>(format.height, 1)) {
    CUDA_RESOURCE_DESC resource{};
    if (format.height == 0 && !format.linear_filter) {
        resource.resType = CU_RESOURCE_TYPE_LINEAR;
        resource.res.linear = {address(), array_format(format.type), format.lanes, layout.size};
    } else {
        const CUDA_ARRAY_DESCRIPTOR shape{format.width, format.height, array_format(format.type),
                                          format.lanes};
        check(driver().cuArrayCreate(array_.place(), &shape), "allocating a texture");
        resource.resType = CU_RESOURCE_TYPE_ARRAY;
        resource.res.array.hArray = array_.get();
    }
    CUDA_TEXTURE_DESC sampling{};
    std::ranges::fill(sampling.addressMode,
                      format.zero_border ? CU_TR_ADDRESS_MODE_BORDER : CU_TR_ADDRESS_MODE_CLAMP);
    sampling.filterMode = format.linear_filter ? CU_TR_FILTER_MODE_LINEAR : CU_TR_FILTER_MODE_POINT;
    sampling.flags = is_floating(format.type) || format.linear_filter ? 0 : CU_TRSF_READ_AS_INTEGER;
    check(driver().cuTexObjectCreate(texture_.place(), &resource, &sampling, nullptr), "creating a texture");
}

void CudaTexture::refresh_array() {
    if (array_.get() == nullptr) return;
    CUDA_MEMCPY2D copy{};
    copy.Height = rows_;
    copy.WidthInBytes = copy.srcPitch = layout().size / copy.Height;
    copy.srcMemoryType = CU_MEMORYTYPE_DEVICE;
    copy.srcDevice = address();
    copy.dstMemoryType = CU_MEMORYTYPE_ARRAY;
    copy.dstArray = array_.get();
    check(driver().cuMemcpy2DUnaligned(&copy), "filling a texture");
    check(driver().cuCtxSynchronize(), "filling a texture");
}

void CudaTexture::write(std::string_view bytes) {
    GpuBuffer::write(bytes);
    refresh_array();
}

void CudaTexture::copy_from(Buffer& source) {
    GpuBuffer::copy_from(source);
    refresh_array();
}

std::uint64_t CudaTexture::handle(LaunchArgument::Kind kind) const {
    return kind == LaunchArgument::Kind::whole_allocation ? GpuBuffer::handle(kind) : texture_.get();
}

}  // namespace tutti::detail::cuda
