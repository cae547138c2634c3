#include "worker/helper_programs.h"

#include <fmt/core.h>

#include "backends/compiler.h"

namespace tutti::detail {

bool computes_expected(const Job& job) {
    return job.verify.against != Verification::Against::nothing && !job.verify.reference_follows_trial;
}

Role role_computing_expected(const Job& job) { return job.verify.reference ? Role::reference : Role::kernel; }

bool needs_support_program(const Job& job, const DeviceInfo& device) {
    const SupportUse use = traits_of(source_of(job, Role::kernel, device.model.backend).language).support;
    return use == SupportUse::to_compare_and_time ||
           (use == SupportUse::to_compare && job.verify.on_device.value_or(device.is_gpu));
}

std::string toolchain_for(const Job& job, Role role, Backend backend, const std::string& device_toolchain) {
    const Language language = source_of(job, role, backend).language;
    if (language == source_of(job, Role::kernel, backend).language) return device_toolchain;
    const std::optional<CompilerIdentity> compiler = identify_compiler(language);
    if (!compiler)
        fail_at({job.path}, fmt::format("this machine has no compiler for the {}",
                                        role == Role::verifier ? "verifier" : "reference"));
    return compiler->toolchain;
}

const Binary& require_compiled(const Binary& binary, const Job& job, std::string_view what) {
    if (binary.status != Status::ok)
        fail_at({job.path}, fmt::format("{} does not compile:\n{}", what, binary.message));
    return binary;
}

}  // namespace tutti::detail
