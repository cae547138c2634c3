#include <cstdlib>
#include <sstream>

#include "backends/gpu/gpu_traits.h"

namespace tutti::detail {
namespace {

KernelSpelling hip_spelling() {
    KernelSpelling spelling = gpu::kernel_spelling();
    // A second number would count wavefronts on a SIMD unit, and not blocks.
    spelling.bounds = "__launch_bounds__({1} * {2} * {3})";
    return spelling;
}

LanguageTraits hip_kernels() {
    return {.language = Language("hip"),
            .title = "HIP",
            .is_host_code = false,
            .extensions = {".hip"},
            .header_extensions = {".cuh"},
            .included_source_extensions = {".hip", ".cu"},
            .syntax = {.constant = "constexpr auto {0} = {1};",
                       .has_templates = true,
                       .defined_macros = {"__HIP__", "__HIPCC__", "__HIPCC_RTC__", "__HIP_DEVICE_COMPILE__",
                                          "__HIP_PLATFORM_AMD__"},
                       .absent_macros = {"__OPENCL_VERSION__", "__OPENCL_C_VERSION__", "__CUDACC__",
                                         "__CUDACC_RTC__", "__CUDA_ARCH__"}},
            .memory = {.has_dynamic_shared_memory = true, .has_symbols = true},
            .has_prelude = true,
            .support = SupportUse::to_compare_and_time,
            .restructuring = hip_spelling(),
            .t1 = T1Dialect{.name = "HIP", .global_size_counts_blocks = true}};
}

/// Takes gfx90a, gfx1100 and gfx90a:xnack-. Whether there is such a target, only the compiler can say.
bool set_hip_architecture(DeviceModel& model, const std::string& architecture) {
    constexpr std::size_t three_digits = 6;
    const std::string target = architecture.substr(0, architecture.find(':'));
    std::string_view features = std::string_view(architecture).substr(target.size());
    for (const std::string_view known : {":sramecc+", ":sramecc-", ":xnack+", ":xnack-"}) {
        if (features.starts_with(known)) features.remove_prefix(known.size());
    }
    if (!target.starts_with("gfx") || target.size() < three_digits || !features.empty() ||
        target.find_first_not_of("0123456789abcdef", 3) != std::string::npos)
        return false;
    model.architecture = architecture;
    set_value(model.attributes, "warp_size", std::int64_t{target.size() == three_digits ? 64 : 32});
    return true;
}

/// What the variable lists in that place. Without such a list, and for a UUID, it is `place` itself.
std::string listed_at(const char* variable, const std::string& place) {
    const char* list = std::getenv(variable);
    std::istringstream entries(list != nullptr ? list : "");
    std::string entry;
    for (int k = 0; std::getline(entries, entry, ','); ++k) {
        if (place == std::to_string(k)) return entry;
    }
    return place;
}

/// ROCm's own list is applied first, and HIP's counts within it. OpenMP programs obey only the first.
Variables show_only_this_device(const DeviceInfo& device) {
    const char* own = std::getenv("HIP_VISIBLE_DEVICES");
    const char* inner = own != nullptr && *own != '\0' ? "HIP_VISIBLE_DEVICES" : "CUDA_VISIBLE_DEVICES";
    return {{"ROCR_VISIBLE_DEVICES",
             listed_at("ROCR_VISIBLE_DEVICES", listed_at(inner, std::to_string(device.ordinal)))},
            {"HIP_VISIBLE_DEVICES", "0"}};
}

}  // namespace

BackendTraits hip_traits() {
    return {.backend = Backend("hip"),
            .title = "HIP",
            .languages = {hip_kernels()},
            .generic_architecture = "gfx90a",
            .generic_attributes = {{"warp_size", std::int64_t{64}},
                                   {"max_block_z", std::int64_t{1024}},
                                   {"max_shared_memory_per_block", std::int64_t{64} << 10},
                                   {"max_shared_memory_per_block_optin", std::int64_t{64} << 10},
                                   {"constant_memory", std::int64_t{INT32_MAX}},
                                   {"l2_cache", std::int64_t{8} << 20},
                                   {"multiprocessors", std::int64_t{110}},
                                   {"energy", false}},
            .set_architecture = set_hip_architecture,
            .toolchain_match = "the same hiprtc",
            .compiler_mend = "set ROCM_PATH to a ROCm 6 or 7 that knows the card",
            .device_mend = "see with rocminfo whether ROCm finds the card, and ask the site if it does not",
            .caveat =
                "The HIP backend has not yet run on AMD hardware. `tutti doctor --backend hip --thorough` "
                "tests it on yours.",
            .headers = {.folders = {"hip/"}, .landmark = "hip/hip_runtime.h", .tested_prefixes = {"HIP_"}},
            .device_environment = show_only_this_device,
            // Its own cache would store every binary twice, with no bound on the number of files.
            .compile_environment = {{"AMD_COMGR_CACHE", "0"}},
            .recorded_variables = {"ROCR_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES"},
            .disassembler = {"llvm-objdump", "--disassemble"}};
}

}  // namespace tutti::detail
