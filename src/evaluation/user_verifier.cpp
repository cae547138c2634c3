#include "evaluation/user_verifier.h"

#include "evaluation/workload.h"

namespace tutti::detail {

VerifierVerdict UserVerifier::judge(const Scope& scope, const ArgumentBytes& contents) {
    const Job& job = context_.job();
    Device& host = context_.device_for(Role::verifier);
    context_.begin(Step::Activity::preparing);
    const Workload seen(job, host, nullptr, scope, contents);
    seen.restore_all();
    context_.begin_within(seconds_, Step::Activity::verifier);
    if (!module_) module_ = host.load(binary_);
    const std::vector<Launch> call =
        seen.bind(code_of(job, Role::verifier), context_.language_of(Role::verifier), scope, *module_);
    return host.call_verifier(call.front());
}

}  // namespace tutti::detail
