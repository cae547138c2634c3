#include <fmt/core.h>

#include <cstdio>
#include <cstdlib>

#include "cli/tune_options.h"
#include "coordinator/resume.h"
#include "exchange/import.h"
#include "protocol/node.h"
#include "replay/paced_worker.h"
#include "replay/replay.h"
#include "replay/simulation.h"
#include "report/text/summary.h"
#include "tuning/tuning.h"
#include "worker/worker.h"

namespace tutti {
namespace {

std::map<std::string, std::string> tune_environment() {
    std::map<std::string, std::string> environment{{"version", TUTTI_VERSION}};
    std::string& command = environment["command"];
    for (const std::string& word : command_line()) command += (command.empty() ? "" : " ") + word;
    std::vector<std::string> names = recorded_variables();
    names.insert(names.end(),
                 {"SLURM_JOB_ID", "SLURM_JOB_NODELIST", "SLURM_RESTART_COUNT", "OMP_NUM_THREADS"});
    for (const std::string& name : names) {
        if (const char* value = std::getenv(name.c_str())) environment[name] = value;
    }
    return environment;
}

int report_tuning(const RunEnding& outcome, const Results& results, const TuneOptions& options) {
    if (exit_code_of(outcome.kind) == exit_resumable) {
        fmt::print(stderr, "tutti: {}; results are saved in {}, and the same command{} resumes\n",
                   outcome.message, options.output, options.overwrite ? " without --overwrite" : "");
        return exit_resumable;
    }
    const bool is_crowned = has_winner(results);
    if (exit_code_of(outcome.kind) == exit_done ||
        (exit_code_of(outcome.kind) == exit_failed && is_crowned)) {
        const std::string summary = summary_text(results);
        std::fwrite(summary.data(), 1, summary.size(), stdout);
        std::fflush(stdout);
    }
    if (exit_code_of(outcome.kind) == exit_done && is_crowned) return exit_done;
    fmt::print(stderr, "tutti: error: {}\n",
               exit_code_of(outcome.kind) == exit_done ? "no configuration was valid" : outcome.message);
    return exit_code_of(outcome.kind) == exit_done ? exit_failed : exit_code_of(outcome.kind);
}

int tune_plan(Plan plan, Transport& transport, const TuneOptions& options) {
    plan.environment = tune_environment();
    for (const std::string& path : plan.job.search.priors) {
        plan.priors.push_back(std::make_shared<const Results>(read_any_results(path)));
    }
    ProgressLine progress;
    plan.warn = [&](std::string_view message) {
        progress.clear();
        warn(message);
    };
    const std::unique_ptr<Store> store = open_results(options.output, plan, options.overwrite);
    const RunEnding outcome = run_tuning(plan, transport, *store, options.quiet ? nullptr : &progress);
    return report_tuning(outcome, store->results(), options);
}

int tune_replay(Transport& transport, const TuneOptions& options) {
    const Replay replay(read_any_results(options.replay), options.replay);
    Plan plan = replay.plan();
    options.apply_to(plan.job);
    if (transport.ranks() == 1 && !options.replay_speed) {
        prepare_for_simulation(plan);
        const auto ranks = static_cast<Rank>(options.workers.value_or(1) * replay.models());
        SimulatedCluster cluster(ranks, replay.machines(ranks));
        cluster.outside = &transport;
        return tune_plan(std::move(plan), cluster, options);
    }
    if (options.workers) throw InputError("--workers simulates ranks, so it takes no launcher");
    if (transport.ranks() > 1 && std::cmp_less(transport.ranks(), replay.models())) {
        throw InputError(fmt::format("{} has {} device models, and needs a rank for each", options.replay,
                                     replay.models()));
    }
    replay.pack_into(plan.job, transport.ranks());
    return tune_plan(std::move(plan), transport, options);
}

int tune_on_first_rank(Transport& transport, const TuneOptions& options) {
    options.check();
    if (!options.replay.empty()) return tune_replay(transport, options);
    return tune_plan(plan_for(options.prepared_job()), transport, options);
}

std::unique_ptr<Worker> start_tune_worker(Rank rank, Outbox& outbox, const TuneOptions& options) {
    if (options.replay.empty()) return start_worker(rank, options.devices.filter(), outbox);
    return start_paced_worker(rank, Replay::packed_machines(options.replay_speed.value_or(never)), outbox);
}

const Command tune_command{
    "tune", "Find the fastest correct configuration, alone or under mpirun or srun",
    "  tutti tune job.toml -o blur.h5\n"
    "  mpirun -n 4 --bind-to none tutti tune job.toml --max-evaluations 200 --prior old.h5\n"
    "  tutti tune --replay cache.json.gz --strategy pso --max-evaluations 100 --seed 3",
    [](Options& declared) -> Command::Action {
        const auto options = std::make_shared<TuneOptions>();
        options->declare(declared);
        return [=] {
            return run_rank(
                {[&](Rank rank, Outbox& outbox) { return start_tune_worker(rank, outbox, *options); },
                 [&](Transport& transport) { return tune_on_first_rank(transport, *options); }});
        };
    }};

}  // namespace
}  // namespace tutti
