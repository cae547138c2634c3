#include "backends/compiler.h"

#include "backends/cuda/nvrtc_compiler.h"
#include "backends/host/host_compiler.h"
#include "backends/opencl/opencl_compiler.h"

namespace tutti {

std::unique_ptr<Compiler> make_compiler(Language language) {
    if (language == Language::opencl) return make_opencl_compiler();
    if (language != Language::cuda) return make_host_compiler(language);
#ifdef TUTTI_HAS_CUDA
    return make_nvrtc_compiler();
#else
    throw InputError("CUDA was left out of this build of tutti; install the CUDA Toolkit and build it again");
#endif
}

std::optional<CompilerIdentity> identify_compiler(Language language) {
    if (is_host_code(language)) return identify_host_compiler(language);
#ifdef TUTTI_HAS_CUDA
    if (language == Language::cuda) return identify_nvrtc();
#endif
    return std::nullopt;
}

}  // namespace tutti
