#include "backends/traits.h"

namespace tutti::detail {
namespace {

KernelSpelling opencl_spelling() {
    return {.inlined = "static inline __attribute__((always_inline))",
            .thread_id = "(uint)get_local_id({0})",
            .block_id = "(uint)get_group_id({0})",
            .barrier = "barrier(CLK_LOCAL_MEM_FENCE)",
            .bounds = "__attribute__((reqd_work_group_size({1}, {2}, {3})))",
            .shared_qualifiers = {"__local", "local"},
            .shares_only_in_kernels = true,
            .index_functions = {
                {"get_local_id", "tutti.thread[axis]"},
                {"get_group_id", "tutti.block[axis]"},
                {"get_local_size", "tutti.block_size[axis]"},
                {"get_num_groups", "tutti.grid_size[axis]"},
                {"get_global_id", "tutti.block[axis] * tutti.block_size[axis] + tutti.thread[axis]"},
                {"get_global_size", "tutti.grid_size[axis] * tutti.block_size[axis]"}}};
}

LanguageTraits opencl_kernels() {
    return {.language = Language("opencl"),
            .title = "OpenCL",
            .is_host_code = false,
            .hashed_as = 1,
            .extensions = {".cl"},
            .header_extensions = {".clh"},
            .included_source_extensions = {".cl"},
            .syntax = {.constant = "__constant __typeof__({1}) {0} = {1};",
                       .int_constant = "enum {{ {0} = {1} }};",
                       .defined_macros = {"__OPENCL_VERSION__", "__OPENCL_C_VERSION__"},
                       .absent_macros = {"__CUDACC__", "__CUDACC_RTC__", "__CUDA_ARCH__", "__HIPCC__"}},
            .memory = {.pads_three_lanes = true},
            .has_prelude = true,
            .compiles_through_driver = true,
            .support = SupportUse::to_compare,
            .restructuring = opencl_spelling(),
            .t1 = T1Dialect{.name = "OpenCL"}};
}

}  // namespace

BackendTraits opencl_traits() {
    return {.backend = Backend("opencl"),
            .title = "OpenCL",
            .languages = {opencl_kernels()},
            .has_platforms = true,
            .toolchain_match = "the same platform and device",
            .device_mend = "try the vendor's own tools on it, or choose another with --platform"};
}

}  // namespace tutti::detail
