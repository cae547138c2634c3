#include <fmt/core.h>

#include "backends/compiler_options.h"
#include "backends/cuda/cuda_device.h"
#include "backends/cuda/cuda_guest.h"
#include "backends/cuda/cuda_inspector.h"
#include "backends/cuda/nvcc_compiler.h"
#include "backends/cuda/nvrtc_compiler.h"
#include "backends/cuda/triton_compiler.h"
#include "backends/factories.h"
#include "backends/host/host_compiler.h"

namespace tutti::detail {
namespace {

std::vector<std::string> nvcc_host_options(const Program& program) {
    std::vector<std::string> options{"-Xcompiler", "-fPIC"};
    if (!has_option(program, {"-arch", "--gpu-architecture", "-gencode", "--generate-code"})) {
        // Without the PTX that -arch would add.
        options.push_back(fmt::format("-gencode=arch=compute{},code={}", program.architecture.substr(2),
                                      program.architecture));
    }
    return options;
}

const HostTool nvcc_tool{"CUDACXX",
                         "nvcc",
                         "source.cu",
                         nvcc_host_options,
                         "release ",
                         &cpp_tool,
                         {"NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS", "NVCC_CCBIN"}};

std::unique_ptr<Compiler> make_cuda_compiler(Language language,
                                             [[maybe_unused]] const std::string& toolchain) {
    if (is_host_code(language)) return make_host_compiler(nvcc_tool);
#ifdef TUTTI_HAS_CUDA
    if (traits_of(language).python) return make_triton_compiler();
    return toolchain.starts_with(nvcc_tool.program) ? make_nvcc_compiler(nvcc_tool)
                                                    : make_nvrtc_compiler(without_triton(toolchain));
#else
    throw InputError("CUDA was left out of this build of tutti; install the CUDA Toolkit and build it again");
#endif
}

std::vector<CompilerIdentity> identify_cuda_compilers(Language language) {
    if (is_host_code(language)) return identify_host_compiler(nvcc_tool);
#ifdef TUTTI_HAS_CUDA
    return identify_nvrtcs();
#else
    return {};
#endif
}

}  // namespace

#ifdef TUTTI_HAS_CUDA

BackendFactories cuda_factories() {
    const auto open = [](const DeviceInfo& info, Language language) {
        return is_host_code(language) ? open_host_device(open_cuda_accelerator(info))
                                      : open_cuda_device(info);
    };
    return {.list_devices = list_cuda_devices,
            .open_device = open,
            .make_compiler = make_cuda_compiler,
            .identify_compilers = identify_cuda_compilers,
            .inspector = &cuda_inspector,
            .identify_second_compiler = [] { return identify_nvcc(nvcc_tool); },
            .identify_in_interpreter = identify_triton,
            .open_guest = open_cuda_guest};
}

#else

BackendFactories cuda_factories() {
    static constexpr const char* reason = "CUDA was left out of this build";
    return {.list_devices = []() -> std::vector<DeviceInfo> { throw std::runtime_error(reason); },
            .open_device = [](const DeviceInfo&, Language) -> std::unique_ptr<Device> {
                throw std::runtime_error(reason);
            },
            .make_compiler = make_cuda_compiler,
            .identify_compilers = identify_cuda_compilers,
            .is_left_out = true};
}

#endif

}  // namespace tutti::detail
