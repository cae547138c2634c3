#include "evaluation/user_verifier.h"

#include "evaluation/workload.h"

namespace tutti::detail {
namespace {

/// Nothing if both scopes give the same types.
std::optional<ArgumentBytes> in_types_of(const Job& job, const Scope& wanted, const Scope& given,
                                         const ArgumentBytes& contents) {
    if (wanted.values == given.values) return std::nullopt;
    ArgumentBytes retyped(contents.size());
    for (std::size_t k = 0; k < contents.size(); ++k) {
        if (contents[k].empty()) continue;
        const ArrayForm form = form_of(job, job.arguments[k], wanted);
        retyped[k] = poisoned(form);
        copy_common_items(form_of(job, job.arguments[k], given), contents[k], form, retyped[k]);
    }
    return retyped;
}

}  // namespace

VerifierVerdict UserVerifier::judge(const Scope& scope, const ArgumentBytes& contents) {
    const Job& job = context_.job();
    Device& host = context_.device_for(Role::verifier);
    context_.begin(Step::Activity::preparing);
    const Code& code = code_of(job, Role::verifier);
    const Scope own_scope = with_first_types(job, scope);
    const std::optional<ArgumentBytes> retyped = in_types_of(job, own_scope, scope, contents);
    const Workload seen(job, host, context_.language_of(Role::verifier), nullptr, own_scope,
                        retyped ? *retyped : contents, &code.stages.front());
    seen.restore_all();
    context_.begin_within(seconds_, Step::Activity::verifier);
    if (!module_) module_ = host.load(binary_);
    const std::vector<Launch> call = seen.bind(code, own_scope, *module_);
    return host.call_verifier(call.front());
}

}  // namespace tutti::detail
