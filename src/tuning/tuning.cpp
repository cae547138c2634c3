#include "tuning/tuning.h"

#include <algorithm>
#include <cstdlib>

#include "backends/traits.h"
#include "coordinator/resume.h"
#include "core/files.h"
#include "core/version.h"
#include "exchange/import.h"
#include "report/text/summary.h"
#include "tuning/run_loop.h"

namespace tutti::detail {
namespace {

std::string own_command_line() {
    std::string words = read_file("/proc/self/cmdline");
    if (words.ends_with('\0')) words.pop_back();
    std::ranges::replace(words, '\0', ' ');
    return words;
}

std::map<std::string, std::string> run_environment() {
    std::map<std::string, std::string> environment{
        {"version", version_number()}, {"commit", source_commit()}, {"command", own_command_line()}};
    std::vector<std::string> names = recorded_variables();
    names.insert(names.end(),
                 {"SLURM_JOB_ID", "SLURM_JOB_NODELIST", "SLURM_RESTART_COUNT", "OMP_NUM_THREADS"});
    for (const std::string& name : names) {
        if (const char* value = std::getenv(name.c_str())) environment[name] = value;
    }
    return environment;
}

/// Vetting and the coordinator both need the spaces, which can take long to build.
void remember_problems(Plan& plan) {
    using Known = std::map<std::pair<std::string, std::string>, std::vector<Problem>>;
    plan.problems = [build = plan.problems, known = Known()](const Job& job,
                                                             const DeviceModel& model) mutable {
        const auto [entry, is_new] = known.try_emplace({std::string(name_of(model.backend)), model.name});
        if (is_new) entry->second = build(job, model);
        return entry->second;
    };
}

/// Results that the usual compiler gave go on with it, even if it fails on the baseline.
void keep_usual_compilers(Job& job, const Results& stored) {
    const auto is_valid = [](const Trial& trial) { return trial.measurement.status == Status::ok; };
    for (Source& source : job.kernel.sources) {
        const std::vector<CompilerTraits>& compilers = traits_of(source.language).compilers;
        if (compilers.empty() || !source.compiler.empty()) continue;
        for (const Campaign& campaign : stored.campaigns) {
            if (campaign.info.compiler.starts_with(compilers[0].title) &&
                std::ranges::any_of(campaign.trials, is_valid)) {
                source.compiler = compilers[0].name;
            }
        }
    }
}

}  // namespace

TuningOutcome tune_plan(Plan plan, Transport& transport, const TuningSettings& settings) {
    plan.environment = run_environment();
    if (settings.vet) remember_problems(plan);
    for (const std::string& path : plan.job.search.priors) {
        plan.priors.push_back(std::make_shared<const Results>(read_any_results(path)));
    }
    const std::unique_ptr<Store> store =
        settings.output.empty() ? memory_store() : open_results(settings.output, plan, settings.overwrite);
    keep_usual_compilers(plan.job, store->results());
    RunEnding ending = run_tuning(plan, transport, *store, settings);
    if (ending.kind == Ending::done && !has_winner(store->results())) {
        ending = {Ending::failed, nothing_was_valid};
    }
    return {ending, std::make_shared<const Results>(store->take_results())};
}

TuningOutcome tune_as_rank(const Subject& subject, const TuningSettings& settings, Link* link,
                           const std::stop_token& stop) {
    TuningOutcome outcome;
    const auto coordinate = [&](Transport& transport) {
        outcome = subject.tune(transport, settings);
        return outcome.end;
    };
    outcome.end = run_rank({subject.start_worker, coordinate, settings.signal_name}, link, stop);
    return outcome;
}

}  // namespace tutti::detail
