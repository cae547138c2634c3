#include <charconv>
#include <cstdlib>
#include <utility>

#include "backends/gpu/gpu_traits.h"

namespace tutti::detail {

extern const char* const triton_main_text;
extern const char* const triton_modules_text;
extern const char* const triton_call_text;
extern const char* const triton_server_text;
extern const char* const triton_starter_text;
extern const char* const triton_access_text;

namespace {

KernelSpelling cuda_spelling() {
    KernelSpelling spelling = gpu::kernel_spelling();
    spelling.bounds = "__launch_bounds__({1} * {2} * {3}, {0})";
    spelling.resident_threads = 2048;
    return spelling;
}

LanguageTraits cuda_kernels() {
    return {.language = Language("cuda"),
            .title = "CUDA",
            .is_host_code = false,
            .hashed_as = 0,
            .extensions = {".cu"},
            .header_extensions = {".cuh"},
            .included_source_extensions = {".cu"},
            .syntax = {.constant = "constexpr auto {0} = {1};",
                       .has_templates = true,
                       .defined_macros = {"__CUDACC__", "__CUDACC_RTC__", "__CUDA_ARCH__"},
                       .absent_macros = {"__OPENCL_VERSION__", "__OPENCL_C_VERSION__", "__HIPCC__"}},
            .memory = {.has_dynamic_shared_memory = true,
                       .has_symbols = true,
                       .has_textures = true,
                       .has_launch_attributes = true},
            .has_prelude = true,
            .support = SupportUse::to_compare_and_time,
            .restructuring = cuda_spelling(),
            // `#pragma unroll` expands no macros, so Kernel Tuner passes such factors as constants.
            .t1 =
                T1Dialect{
                    .name = "CUDA", .global_size_counts_blocks = true, .unroll_factors_are_constants = true},
            .compilers = {{.name = "nvrtc",
                           .title = "NVRTC",
                           .limits = {"open source file", "JIT mode", "execution space annotations"}},
                          {.name = "nvcc", .title = "nvcc", .absent_macros = {"__CUDACC_RTC__"}}}};
}

/// Built by nvcc. It runs with a CUDA device, but takes host arrays.
LanguageTraits cuda_host_code() {
    return {.language = Language("cuda_host"),
            .title = "CUDA host code",
            .is_host_code = true,
            .hashed_as = 5,
            .syntax = {.constant = "constexpr auto {0} = {1};",
                       .has_templates = true,
                       .absent_macros = {"__OPENCL_VERSION__", "__OPENCL_C_VERSION__"}}};
}

/// Triton asks of an integer whether it is 1, whether 16 divides it, and whether it fits 32 bits.
std::int64_t alike_for_triton(std::int64_t value) {
    if (value == 1) return 1;
    return (value % 16 == 0 ? 16 : 17) + (std::in_range<std::int32_t>(value) ? 0 : std::int64_t{1} << 32);
}

LanguageTraits triton_kernels() {
    return {
        .language = Language("triton"),
        .title = "Triton",
        .is_host_code = false,
        .extensions = {".py"},
        .syntax = {.is_c_like = false, .comment = "#"},
        .support = SupportUse::to_compare_and_time,
        .python = PythonKernels{
            .scripts = {{"triton_main.py", triton_main_text},
                        {"triton_modules.py", triton_modules_text},
                        {"triton_call.py", triton_call_text},
                        {"triton_server.py", triton_server_text},
                        {"triton_starter.py", triton_starter_text},
                        {"_access.py", triton_access_text}},
            .launch_parameters = {"num_warps", "num_stages", "num_ctas", "maxnreg"},
            .alike_integer = alike_for_triton,
            .reads_arguments = "heuristics",
            .mend = "install Triton with `pip install triton`, or name a Python that has it with compiler = "
                    "\"PATH\" in [kernel]"}};
}

ToolkitHeaders cuda_headers() {
    return {.names = {"cooperative_groups.h", "cuComplex.h", "cuda.h", "cuda_awbarrier.h", "cuda_bf16.h",
                      "cuda_fp16.h", "cuda_fp4.h", "cuda_fp6.h", "cuda_fp8.h", "cuda_pipeline.h",
                      "cuda_pipeline_primitives.h", "cuda_runtime.h", "cuda_runtime_api.h", "curand_kernel.h",
                      "device_launch_parameters.h", "math_constants.h", "mma.h", "vector_functions.h",
                      "vector_types.h"},
            .folders = {"cooperative_groups/", "cuda/", "cub/", "thrust/", "nv/"},
            .landmark = "cuda.h",
            .tested_macros = {"CG_DEBUG", "QUALIFIERS"},
            .tested_prefixes = {"CCCL_", "CUB_", "CUDA", "CURAND", "CU_", "LIBCUDACXX_", "NV", "THRUST_"}};
}

/// Takes sm_90, sm_90a and sm_100f.
bool set_cuda_architecture(DeviceModel& model, const std::string& architecture) {
    if (!architecture.starts_with("sm_")) return false;
    std::int64_t capability = 0;
    const std::string_view suffix =
        std::from_chars(architecture.data() + 3, architecture.data() + architecture.size(), capability).ptr;
    if (capability < 10 || (!suffix.empty() && suffix != "a" && suffix != "f")) return false;
    model.architecture = architecture;
    set_value(model.attributes, "compute_capability", capability);
    if (capability >= 90) return true;
    set_value(model.attributes, "max_cluster_size", std::int64_t{1});
    set_value(model.attributes, "tensor_maps", false);
    return true;
}

/// Host code then finds this card as device 0. A MIG slice has another kind of name, and is the only one
/// seen.
Variables show_only_this_card(const DeviceInfo& device) {
    const char* visible = std::getenv("CUDA_VISIBLE_DEVICES");
    if (visible != nullptr && std::string_view(visible).starts_with("MIG-")) return {};
    return {{"CUDA_VISIBLE_DEVICES", device.uuid}};
}

Sanitizer compute_sanitizer() {
    const auto command = [](const std::string& check, int exit_code) -> std::vector<std::string> {
        return {"compute-sanitizer",
                "--tool",
                check,
                "--error-exitcode",
                std::to_string(exit_code),
                "--print-limit",
                "4",
                "--report-api-errors",
                "no"};
    };
    return {.program = "compute-sanitizer",
            .comes_with = "the CUDA Toolkit",
            .checks = {{"memcheck", Status::out_of_bounds},
                       {"racecheck", Status::wrong_result},
                       {"initcheck", Status::wrong_result}},
            .command = command,
            .line_prefix = "=========",
            .banner = "COMPUTE-SANITIZER"};
}

}  // namespace

BackendTraits cuda_traits() {
    return {
        .backend = Backend("cuda"),
        .title = "CUDA",
        .languages = {cuda_kernels(), cuda_host_code(), triton_kernels()},
        .keeps_probe = true,
        .generic_attributes = {{"compute_capability", std::int64_t{90}},
                               {"textures", true},
                               {"max_cluster_size", std::int64_t{16}},
                               {"tensor_maps", true}},
        .set_architecture = set_cuda_architecture,
        .toolchain_match = "the same NVRTC or nvcc",
        .compiler_mend =
            "load a CUDA Toolkit that fits the card and its driver, or list its libnvrtc.so in TUTTI_NVRTC "
            "(for a job that uses nvcc, name that in CUDACXX)",
        .device_mend =
            "see with nvidia-smi whether the card is healthy and free, and ask the site if it is not",
        .headers = cuda_headers(),
        .device_environment = show_only_this_card,
        .compile_environment = {{"CUDA_CACHE_DISABLE", "1"}},
        .recorded_variables = {"CUDA_VISIBLE_DEVICES"},
        .sanitizer = compute_sanitizer(),
        .tool_variables = {"NV_SANITIZER_INJECTION_PORT_BASE", "NV_NSIGHT_INJECTION_PORT_BASE",
                           "NV_COMPUTE_PROFILER_PERFWORKS_DIR"},
        .disassembler = {"cuobjdump", "-sass"}};
}

}  // namespace tutti::detail
