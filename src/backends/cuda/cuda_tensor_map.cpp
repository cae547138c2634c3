#include "backends/cuda/cuda_tensor_map.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "backends/cuda/cuda_driver.h"
#include "backends/gpu/gpu_buffer.h"

namespace tutti::detail::cuda {
namespace {

/// The type matters only to reductions and to padding with NaN, so others travel as unsigned bits.
CUtensorMapDataType tensor_type(ElementType type) {
    if (type == ElementType::float16) return CU_TENSOR_MAP_DATA_TYPE_FLOAT16;
    if (type == ElementType::bfloat16) return CU_TENSOR_MAP_DATA_TYPE_BFLOAT16;
    if (type == ElementType::float32) return CU_TENSOR_MAP_DATA_TYPE_FLOAT32;
    if (type == ElementType::float64) return CU_TENSOR_MAP_DATA_TYPE_FLOAT64;
    if (type == ElementType::int32) return CU_TENSOR_MAP_DATA_TYPE_INT32;
    if (type == ElementType::int64) return CU_TENSOR_MAP_DATA_TYPE_INT64;
    if (size_of(type) == 1) return CU_TENSOR_MAP_DATA_TYPE_UINT8;
    if (size_of(type) == 2) return CU_TENSOR_MAP_DATA_TYPE_UINT16;
    return size_of(type) == 4 ? CU_TENSOR_MAP_DATA_TYPE_UINT32 : CU_TENSOR_MAP_DATA_TYPE_UINT64;
}

/// The driver would only say that a value is invalid.
std::string tensor_fault(const TensorLayout& layout) {
    const std::size_t element = size_of(layout.type);
    const std::size_t row = layout.box.back() * element;
    if (layout.swizzle != 0 && layout.swizzle != 32 && layout.swizzle != 64 && layout.swizzle != 128)
        return "'swizzle' must be 0, 32, 64 or 128";
    if (const std::size_t line = layout.l2_promotion; line != 0 && line != 64 && line != 128 && line != 256)
        return "'l2_promotion' must be 0, 64, 128 or 256";
    if (std::ranges::max(layout.box) > 256) return "a box has at most 256 elements along an axis";
    if (std::ranges::max(layout.steps) > 8) return "a step is at most 8";
    if (row % 16 != 0) return fmt::format("a row of the box has {} bytes, which is no multiple of 16", row);
    if (layout.swizzle != 0 && row > layout.swizzle)
        return fmt::format("a row of the box has {} bytes, which is more than the swizzle", row);
    for (std::size_t axis = 0; axis + 1 < layout.strides.size(); ++axis) {
        const std::size_t stride = layout.strides[axis] * element;
        if (stride % 16 != 0) return fmt::format("a stride of {} bytes is no multiple of 16", stride);
    }
    return "";
}

/// Both enumerations count 0 for none, and then the powers of two from `smallest`.
int place_in_enumeration(std::size_t bytes, std::size_t smallest) {
    return static_cast<int>(std::bit_width(bytes / smallest));
}

}  // namespace

std::string encode_tensor_map(const LaunchArgument& argument, const TensorLayout& layout) {
    const std::uint64_t start = static_cast<gpu::GpuBuffer*>(argument.buffer)->handle(argument.kind);
    return encode_tensor_map(argument.name, start, layout);
}

std::string encode_tensor_map(const std::string& name, std::uint64_t start, const TensorLayout& layout) {
    const std::string action = fmt::format("making the tensor map of '{}'", name);
    if (const std::string fault = tensor_fault(layout); !fault.empty())
        throw DeviceError(Status::launch_error, action + " failed: " + fault);
    // The driver wants the innermost axis first, and no stride for that one.
    const std::vector<cuuint64_t> size(layout.size.rbegin(), layout.size.rend());
    const std::vector<cuuint32_t> box(layout.box.rbegin(), layout.box.rend());
    const std::vector<cuuint32_t> steps(layout.steps.rbegin(), layout.steps.rend());
    std::vector<cuuint64_t> strides(layout.strides.rbegin(), layout.strides.rend());
    for (cuuint64_t& stride : strides) stride *= size_of(layout.type);
    const auto address = std::bit_cast<void*>(start);
    CUtensorMap map{};
    check(driver().cuTensorMapEncodeTiled(
              &map, tensor_type(layout.type), size.size(), address, size.data(), strides.data() + 1,
              box.data(), steps.data(), CU_TENSOR_MAP_INTERLEAVE_NONE,
              static_cast<CUtensorMapSwizzle>(place_in_enumeration(layout.swizzle, 32)),
              static_cast<CUtensorMapL2promotion>(place_in_enumeration(layout.l2_promotion, 64)),
              layout.pads_with_nan ? CU_TENSOR_MAP_FLOAT_OOB_FILL_NAN_REQUEST_ZERO_FMA
                                   : CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE),
          action);
    return {reinterpret_cast<const char*>(&map), sizeof map};
}

}  // namespace tutti::detail::cuda
