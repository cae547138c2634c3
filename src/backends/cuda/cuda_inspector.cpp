#include "backends/cuda/cuda_inspector.h"

#include <algorithm>

#include "backends/cuda/triton_image.h"
#include "backends/gpu/elf_image.h"
#include "backends/gpu/signature_probe.h"

namespace tutti::detail::cuda {
namespace {

/// The number that .nv.info holds for a function under this attribute; 0 if there is none.
std::uint32_t cubin_attribute(const gpu::ElfImage& cubin, std::uint8_t code, std::string_view function) {
    struct Head {
        std::uint8_t format;
        std::uint8_t code;
        std::uint16_t size;
    };
    struct Body {
        std::uint32_t symbol;
        std::uint32_t value;
    };
    constexpr std::uint8_t has_body = 4;
    const Elf64_Shdr* info = cubin.section(".nv.info");
    for (std::size_t at = 0; info != nullptr && at < info->sh_size;) {
        const auto head = cubin.record_at<Head>(info->sh_offset + at);
        at += sizeof head;
        if (head.format != has_body) continue;
        if (head.code == code && head.size == sizeof(Body)) {
            const auto body = cubin.record_at<Body>(info->sh_offset + at);
            if (cubin.symbols().at(body.symbol).name == function) return body.value;
        }
        at += head.size;
    }
    return 0;
}

void add_resources(const std::string& image, const std::vector<std::string>& entries, Resources& most) {
    constexpr std::uint8_t register_count = 0x2f;
    constexpr std::uint8_t frame_size = 0x11;
    const gpu::ElfImage cubin(image);
    // From sm_90 on, a kernel's section begins with the kilobyte that the system keeps for itself.
    const bool has_reserve = std::ranges::any_of(cubin.symbols(), [](const gpu::ElfImage::Symbol& symbol) {
        return symbol.name.starts_with(".nv.reservedSmem");
    });
    const auto raise = [](std::int32_t& amount, std::uint64_t used) {
        amount = std::max(amount, static_cast<std::int32_t>(used));
    };
    for (const std::string& entry : entries) {
        raise(most.registers, cubin_attribute(cubin, register_count, entry));
        raise(most.spill_bytes, cubin_attribute(cubin, frame_size, entry));
        if (const Elf64_Shdr* shared = cubin.section(".nv.shared." + entry))
            raise(most.shared_bytes,
                  shared->sh_size - std::min<std::size_t>(shared->sh_size, has_reserve ? 1024 : 0));
    }
}

Resources read_resources(const Binary& binary) {
    Resources most{0, 0, 0};
    if (!TritonImage::is_one(binary.image)) {
        add_resources(binary.image, binary.entries, most);
        return most;
    }
    const TritonImage image(binary.image);
    for (const TritonImage::Kernel& kernel : image.kernels())
        add_resources(kernel.cubin, {kernel.name}, most);
    most.shared_bytes += image.most_shared_bytes();
    return most;
}

}  // namespace
}  // namespace tutti::detail::cuda

namespace tutti::detail {

const Inspector cuda_inspector = gpu::inspector_with(cuda::read_resources);

}  // namespace tutti::detail
