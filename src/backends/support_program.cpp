#include "backends/support_program.h"

#include "core/hash.h"

namespace tutti {

extern const char* const support_kernels_text;

Program support_program(const DeviceInfo& device) {
    Program program;
    program.language = device.model.backend == Backend::cuda ? Language::cuda : Language::opencl;
    program.name = "tutti_support";
    program.source = support_kernels_text;
    program.functions = {"tutti_compare"};
    if (program.language == Language::cuda)
        program.functions.insert(program.functions.end(), {"tutti_hold", "tutti_idle"});
    program.architecture = device.model.architecture;
    program.toolchain = device.toolchain;
    program.key = Hasher().add(program.source).add(program.architecture).add(program.toolchain).digest();
    return program;
}

}  // namespace tutti
