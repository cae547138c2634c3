#include "backends/cuda/cuda_buffer.h"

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

CudaBuffer::CudaBuffer(const BufferLayout& layout, CUstream stream) : layout_(layout), stream_(stream) {
    check(driver().cuMemAlloc(memory_.place(), layout.total), "allocating a buffer");
    if (layout.texture) create_texture(*layout.texture);
}

void CudaBuffer::create_texture(const TextureFormat& format) {
    CUDA_RESOURCE_DESC resource{};
    if (format.height == 0 && !format.linear_filter) {
        resource.resType = CU_RESOURCE_TYPE_LINEAR;
        resource.res.linear = {memory_.get() + layout_.offset, array_format(format.type), format.lanes,
                               layout_.size};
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

void CudaBuffer::refresh_array() {
    if (!layout_.texture || array_.get() == nullptr) return;
    CUDA_MEMCPY2D copy{};
    copy.Height = std::max<std::size_t>(layout_.texture->height, 1);
    copy.WidthInBytes = copy.srcPitch = layout_.size / copy.Height;
    copy.srcMemoryType = CU_MEMORYTYPE_DEVICE;
    copy.srcDevice = memory_.get() + layout_.offset;
    copy.dstMemoryType = CU_MEMORYTYPE_ARRAY;
    copy.dstArray = array_.get();
    check(driver().cuMemcpy2DUnaligned(&copy), "filling a texture");
    check(driver().cuCtxSynchronize(), "filling a texture");
}

void CudaBuffer::write(std::string_view bytes) {
    check(driver().cuMemcpyHtoDAsync(memory_.get(), bytes.data(), layout_.total, stream_),
          "writing a buffer");
    check(driver().cuStreamSynchronize(stream_), "writing a buffer");
    refresh_array();
}

void CudaBuffer::read(std::span<char> bytes) {
    check(driver().cuMemcpyDtoHAsync(bytes.data(), memory_.get(), layout_.total, stream_),
          "reading a buffer");
    check(driver().cuStreamSynchronize(stream_), "reading a buffer");
}

void CudaBuffer::copy_from(Buffer& source) {
    const CUdeviceptr from = static_cast<CudaBuffer&>(source).memory_.get();
    check(driver().cuMemcpyDtoDAsync(memory_.get(), from, layout_.total, stream_), "copying a buffer");
    refresh_array();
}

std::uint64_t CudaBuffer::handle(LaunchArgument::Kind kind) const {
    if (kind == LaunchArgument::Kind::whole_allocation) return memory_.get();
    return layout_.texture ? texture_.get() : memory_.get() + layout_.offset;
}

}  // namespace tutti::detail::cuda
