#include "backends/traits.h"

namespace tutti::detail {
namespace {

/// CUDA's are not among them, since $CC or $CXX may be nvcc.
std::vector<std::string> absent_on_the_host() { return {"__OPENCL_VERSION__", "__OPENCL_C_VERSION__"}; }

LanguageTraits c_code() {
    return {.language = Language("c"),
            .title = "C",
            .is_host_code = true,
            .hashed_as = 2,
            .extensions = {".c"},
            .header_extensions = {".h", ".inc", ".def"},
            .included_source_extensions = {".c"},
            .syntax = {.constant = "static const __typeof__({1}) {0} = {1};",
                       .int_constant = "enum {{ {0} = {1} }};",
                       .unrolls_with_gcc_pragma = true,
                       .absent_macros = absent_on_the_host()}};
}

LanguageTraits cpp_code() {
    return {.language = Language("cpp"),
            .title = "C++",
            .is_host_code = true,
            .hashed_as = 3,
            .extensions = {".cpp", ".cc", ".cxx", ".C"},
            .header_extensions = {".hh", ".hpp", ".hxx", ".inl", ".ipp", ".tcc", ".tpp"},
            .included_source_extensions = {".cpp", ".cc", ".cxx"},
            .syntax = {.constant = "constexpr auto {0} = {1};",
                       .unrolls_with_gcc_pragma = true,
                       .has_templates = true,
                       .absent_macros = absent_on_the_host()}};
}

LanguageTraits fortran_code() {
    return {.language = Language("fortran"),
            .title = "Fortran",
            .is_host_code = true,
            .hashed_as = 4,
            .extensions = {".f90", ".f95", ".f03", ".f08"},
            .header_extensions = {".fh", ".fi"},
            .included_source_extensions = {".f90", ".F90"},
            .syntax = {.is_c_like = false,
                       .comment = "!",
                       .double_exponent = 'd',
                       .absent_macros = absent_on_the_host()}};
}

}  // namespace

BackendTraits host_traits() {
    return {.backend = Backend("host"),
            .title = "the host",
            .languages = {c_code(), cpp_code(), fortran_code()},
            .is_cpu = true,
            .probes_in_child = false,
            .compiler_mend = "load a compiler's module, or name it in CC, CXX or FC",
            .device_mend = "check that CC can build a shared library, and that TMPDIR is not mounted noexec"};
}

}  // namespace tutti::detail
