#include "backends/cuda/triton_image.h"

#include <algorithm>
#include <bit>
#include <charconv>
#include <sstream>

#include "backends/gpu/gpu_buffer.h"

namespace tutti::detail::cuda {
namespace {

template <class Word>
Word next_word(std::istream& words) {
    Word word{};
    if (!(words >> word))
        throw DeviceError(Status::launch_error, "Triton's description of the launch is damaged");
    return word;
}

template <class Plain>
std::string bytes_of_plain(const Plain& value) {
    return {reinterpret_cast<const char*>(&value), sizeof value};
}

ElementType next_type(std::istream& words) {
    return parse_element_type(next_word<std::string>(words)).value();
}

CUdeviceptr next_address(std::istream& words, const Launch& launch) {
    const LaunchArgument& argument = launch.arguments.at(next_word<std::size_t>(words));
    const auto* buffer = static_cast<gpu::GpuBuffer*>(argument.buffer);
    return buffer->handle(argument.kind) + next_word<std::size_t>(words);
}

std::string number_as(ElementType type, double real, std::int64_t integer) {
    std::string bytes(size_of(type), '\0');
    if (is_floating(type)) {
        store_number(type, bytes.data(), 0, real);
    } else {
        store_integer(type, bytes.data(), 0, integer);
    }
    return bytes;
}

std::string next_tensor_map(std::istream& words, const Launch& launch) {
    void* address = std::bit_cast<void*>(next_address(words, launch));
    const auto type = static_cast<CUtensorMapDataType>(next_word<int>(words));
    const auto swizzle = static_cast<CUtensorMapSwizzle>(next_word<int>(words));
    const auto fill = static_cast<CUtensorMapFloatOOBfill>(next_word<int>(words));
    const auto axes = next_word<std::size_t>(words);
    std::vector<cuuint64_t> size(axes);
    std::vector<cuuint64_t> strides(axes);
    std::vector<cuuint32_t> box(axes);
    const std::vector<cuuint32_t> steps(axes, 1);
    std::uint64_t reach = 1;
    for (std::size_t axis = 0; axis < axes; ++axis) {
        words >> size[axis] >> strides[axis] >> box[axis];
        reach += (size[axis] - 1) * strides[axis];
    }
    CUtensorMap map{};
    check(driver().cuTensorMapEncodeTiled(&map, type, axes, address, size.data(), strides.data() + 1,
                                          box.data(), steps.data(), CU_TENSOR_MAP_INTERLEAVE_NONE, swizzle,
                                          CU_TENSOR_MAP_L2_PROMOTION_L2_128B, fill),
          "making a tensor descriptor");
    // Drivers up to CUDA 13.1 set a bit that is wrong for small tensors, which Triton clears from 3.7 on.
    int version = 0;
    check(driver().cuDriverGetVersion(&version), "reading the driver's version");
    if (version <= 13010 && reach < std::uint64_t{128} << 10) map.opaque[1] &= ~(std::uint64_t{1} << 21);
    return bytes_of_plain(map);
}

std::string argument_bytes(const std::string& line, const Launch& launch) {
    std::istringstream words(line);
    const auto kind = next_word<std::string>(words);
    if (kind == "pointer") return bytes_of_plain(next_address(words, launch));
    if (kind == "map") return next_tensor_map(words, launch);
    if (kind == "number") {
        const ElementType type = next_type(words);
        const auto text = next_word<std::string>(words);
        double real = 0;
        std::int64_t integer = 0;
        std::from_chars(text.data(), text.data() + text.size(), real);
        std::from_chars(text.data(), text.data() + text.size(), integer);
        return number_as(type, real, integer);
    }
    const char* given = launch.arguments.at(next_word<std::size_t>(words)).bytes.data();
    const ElementType from = next_type(words);
    const double real = load_number(from, given, 0);
    return number_as(next_type(words), real,
                     is_floating(from) ? static_cast<std::int64_t>(std::clamp(real, -0x1p62, 0x1p62))
                                       : load_integer(from, given, 0));
}

}  // namespace

bool TritonImage::is_one(std::string_view image) { return image.starts_with("tutti-triton\n"); }

TritonImage::TritonImage(const std::string& image) {
    std::istringstream stream(image);
    std::vector<Call>* stage = nullptr;
    for (std::string line; std::getline(stream, line) && line != "code";) {
        std::istringstream words(line);
        const auto kind = next_word<std::string>(words);
        if (kind == "kernel") {
            Kernel& kernel = kernels_.emplace_back(Kernel{.name = next_word<std::string>(words)});
            kernel.cubin.resize(next_word<std::size_t>(words));
            words >> kernel.threads >> kernel.shared_bytes >> kernel.cluster >> kernel.scratch_bytes >>
                kernel.is_cooperative >> kernel.overlaps;
        } else if (kind == "launch") {
            stage = &calls_[next_word<std::size_t>(words)];
            stage->push_back({.kernel = next_word<std::size_t>(words)});
        } else if (stage != nullptr) {
            stage->back().arguments.push_back(line);
        }
    }
    for (Kernel& kernel : kernels_)
        stream.read(kernel.cubin.data(), static_cast<std::streamsize>(kernel.cubin.size()));
}

std::int32_t TritonImage::most_shared_bytes() const {
    return static_cast<std::int32_t>(std::ranges::max(kernels_, {}, &Kernel::shared_bytes).shared_bytes);
}

const TritonImage::Call& TritonImage::call_of(const Launch& launch) const {
    const std::vector<Call>& steps = calls_.at(launch.entry);
    return steps[std::min(launch.step, steps.size() - 1)];
}

std::size_t TritonImage::scratch_bytes(const Launch& launch) const {
    const Kernel& kernel = kernels_.at(call_of(launch).kernel);
    return launch.grid[0] * launch.grid[1] * launch.grid[2] * kernel.cluster * kernel.scratch_bytes;
}

void TritonImage::reserve_scratch(const Launch& launch) {
    const std::size_t bytes = scratch_bytes(launch);
    Owned<CUdeviceptr>& memory = scratch_.try_emplace(bytes, driver().cuMemFree).first->second;
    if (bytes > 0 && memory.get() == 0)
        check(driver().cuMemAlloc(memory.place(), bytes), "allocating scratch space");
}

Launch TritonImage::as_launched(const Launch& launch) const {
    const Call& call = call_of(launch);
    const Kernel& kernel = kernels_.at(call.kernel);
    constexpr std::size_t usual_shared_bytes = 48 << 10;
    Launch real{.module = launch.module,
                .entry = call.kernel,
                .grid = {launch.grid[0] * kernel.cluster, launch.grid[1], launch.grid[2]},
                .block = {kernel.threads, 1, 1},
                .shared_bytes = kernel.shared_bytes,
                .cluster = {kernel.cluster, 1, 1},
                .carveout = kernel.shared_bytes > usual_shared_bytes ? 100 : -1,
                .cooperative = kernel.is_cooperative};
    real.arguments.reserve(call.arguments.size() + 2);
    for (const std::string& line : call.arguments)
        real.arguments.push_back({.name = line, .bytes = argument_bytes(line, launch)});
    const auto scratch = scratch_.find(scratch_bytes(launch));
    const CUdeviceptr none = 0;
    real.arguments.push_back(
        {.name = "scratch",
         .bytes = bytes_of_plain(scratch != scratch_.end() ? scratch->second.get() : none)});
    real.arguments.push_back({.name = "the profiler's scratch", .bytes = bytes_of_plain(none)});
    return real;
}

void TritonImage::add_attributes(const Launch& launched, std::vector<CUlaunchAttribute>& attributes) const {
    const Kernel& kernel = kernels_.at(launched.entry);
    if (kernel.cluster > 1) {
        attributes.push_back({.id = CU_LAUNCH_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE});
        attributes.back().value.clusterSchedulingPolicyPreference = CU_CLUSTER_SCHEDULING_POLICY_SPREAD;
    }
    if (kernel.overlaps) {
        attributes.push_back({.id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION});
        attributes.back().value.programmaticStreamSerializationAllowed = 1;
    }
}

}  // namespace tutti::detail::cuda
