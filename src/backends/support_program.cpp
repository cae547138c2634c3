#include "backends/support_program.h"

#include "core/hash.h"

namespace tutti::detail {

extern const char* const support_kernels_text;

Program support_program(const DeviceInfo& device) {
    const LanguageTraits& traits = traits_of(device.model.backend).languages.front();
    Program program;
    program.language = traits.language;
    program.name = "tutti_support";
    program.source = support_kernels_text;
    program.functions = {"tutti_compare", "tutti_spoil_shared"};
    if (traits.support == SupportUse::to_compare_and_time)
        program.functions.insert(program.functions.end(), {"tutti_hold", "tutti_idle"});
    program.architecture = device.model.architecture;
    program.toolchain = device.toolchain;
    program.key = Hasher().add(program.source).add(program.architecture).add(program.toolchain).digest();
    return program;
}

}  // namespace tutti::detail
