#include "coordinator/plan.h"

#include <algorithm>

#include "job/load.h"
#include "job/problem.h"
#include "program/prepare.h"

namespace tutti::detail {
namespace {

/// Empty if the size depends on the configuration.
std::vector<std::int64_t> fixed_problem_size(const std::vector<Expression>& axes, const Scope& scope) {
    std::vector<std::int64_t> size;
    for (const Expression& axis : axes) {
        const auto is_known = [&](const std::string& name) { return scope.values.contains(name); };
        if (!std::ranges::all_of(names_in(axis), is_known)) return {};
        size.push_back(evaluate_integer(axis, scope));
    }
    return size;
}

std::vector<Problem> problems_on(const Job& job, const DeviceModel& model) {
    const std::vector<Expression> axes = written_problem_size(job);
    std::vector<Problem> problems;
    for (const NamedValues& constants : problems_of(job)) {
        problems.push_back({constants, space_of(job, constants, model, LaunchLimits::apply),
                            fixed_problem_size(axes, scope_of(constants, model))});
    }
    return problems;
}

std::string verification_in_words(const Job& job) {
    if (!job.verify.is_enabled) return "NOT VERIFIED: verification was turned off";
    if (job.application) return checks_in_words(*job.application);
    std::string words;
    const auto add = [&](const std::string& part) { words += (words.empty() ? "" : " and ") + part; };
    const auto has_expect = [](const Argument& argument) {
        return argument.expect.kind != Contents::Kind::none;
    };
    if (std::ranges::any_of(job.arguments, has_expect)) add("compared with the expected values");
    if (job.verify.against == Verification::Against::baseline)
        add(job.compute ? "compared with the formulas' values on the host"
                        : "compared with the baseline's outputs");
    if (job.verify.against == Verification::Against::reference) add("compared with the reference's outputs");
    if (job.verify.verifier) add("checked by the job's verifier");
    return words.empty() ? "not verified" : words;
}

std::map<std::string, std::string> sources_without_data(const Job& job) {
    std::map<std::string, std::string> sources;
    for (const auto& file : job.files) {
        if (!is_data_file(job, file.first)) sources.insert(file);
    }
    return sources;
}

}  // namespace

Plan plan_for(Job job) {
    Plan plan;
    plan.record = {job.path,
                   job.text,
                   job.compute ? "compute" : job.kernel.stages.front().function.text,
                   sources_without_data(job),
                   fingerprint(job),
                   verification_in_words(job),
                   job.measure.cold_cache};
    plan.problems = problems_on;
    plan.job = std::move(job);
    return plan;
}

}  // namespace tutti::detail
