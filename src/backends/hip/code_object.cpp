#include "backends/hip/code_object.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "backends/gpu/elf_image.h"

namespace tutti::detail::hip {
namespace {

std::string_view metadata_in(const gpu::ElfImage& image) {
    constexpr std::uint32_t amdgpu_metadata = 32;
    const auto padded = [](std::size_t size) { return (size + 3) / 4 * 4; };
    const Elf64_Shdr* notes = image.section(".note");
    for (std::size_t at = 0; notes != nullptr && at < notes->sh_size;) {
        const auto note = image.record_at<Elf64_Nhdr>(notes->sh_offset + at);
        at += sizeof note + padded(note.n_namesz);
        if (note.n_type == amdgpu_metadata) return image.bytes_at(notes->sh_offset + at, note.n_descsz);
        at += padded(note.n_descsz);
    }
    return {};
}

KernelFacts facts_of(const nlohmann::json& kernel) {
    KernelFacts facts;
    for (const nlohmann::json& parameter : kernel.value(".args", nlohmann::json::array())) {
        if (!parameter.at(".value_kind").get<std::string>().starts_with("hidden_"))
            facts.parameter_sizes.push_back(parameter.at(".size"));
    }
    facts.resources.registers = kernel.at(".vgpr_count");
    facts.resources.spill_bytes = kernel.at(".private_segment_fixed_size");
    facts.resources.shared_bytes = kernel.at(".group_segment_fixed_size");
    return facts;
}

}  // namespace

std::map<std::string, KernelFacts> kernels_in(const std::string& image) {
    const std::string_view packed = metadata_in(gpu::ElfImage(image));
    if (packed.empty()) return {};
    const nlohmann::json metadata = nlohmann::json::from_msgpack(packed);
    std::map<std::string, KernelFacts> kernels;
    for (const nlohmann::json& kernel : metadata.at("amdhsa.kernels"))
        kernels[kernel.at(".name")] = facts_of(kernel);
    return kernels;
}

Resources resources_in(const Binary& binary) {
    Resources most;
    for (const auto& [name, facts] : kernels_in(binary.image)) {
        if (std::ranges::count(binary.entries, name) == 0) continue;
        for (const auto amount : {&Resources::registers, &Resources::spill_bytes, &Resources::shared_bytes})
            most.*amount = std::max(most.*amount, facts.resources.*amount);
    }
    return most;
}

}  // namespace tutti::detail::hip
