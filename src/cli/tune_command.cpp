#include <fmt/core.h>

#include <cstdio>

#include "api/job_state.h"
#include "cli/progress_line.h"
#include "cli/tune_options.h"
#include "cluster/rank_process.h"
#include "replay/replay_subject.h"
#include "tutti/tutti.h"

namespace tutti::detail {
namespace {

/// Only rank 0 reads the files, so the flags are checked and applied there.
tutti::Job job_from(const TuneFlags& flags, const RankProcess& process) {
    const auto signal_name = [&process] { return process.signal_name(); };
    const auto prepare = [&flags] {
        flags.check();
        return flags.prepared_job();
    };
    if (flags.replay.empty()) return JobState::wrap({.prepare = prepare, .signal_name = signal_name});
    const auto adjust = [&flags](Job& job) { flags.apply_to(job); };
    const Subject replay =
        replay_subject({flags.replay, flags.workers, flags.replay_speed, adjust, flags.metrics});
    const auto check_and_tune = [&flags, replay](Transport& transport, const TuningSettings& settings) {
        flags.check();
        return replay.tune(transport, settings);
    };
    return JobState::wrap(
        {.subject = Subject{replay.start_worker, check_and_tune}, .signal_name = signal_name});
}

void print_outcome(const tutti::Outcome& outcome, const TuneFlags& flags, const std::string& signal) {
    if (outcome.state == tutti::Outcome::State::stopped) {
        fmt::print(stderr, "tutti: {}; results are saved in {}, and the same command{} resumes\n",
                   signal.empty() ? outcome.message : "stopped by " + signal, flags.output,
                   flags.overwrite ? " without --overwrite" : "");
        return;
    }
    if (outcome.ok() || outcome.message == nothing_was_valid || !outcome.results.winners().empty()) {
        fmt::print("{}", outcome.results.summary());
        std::fflush(stdout);
    }
    if (!outcome.ok()) print_error(outcome.message);
}

int run_tune(const TuneFlags& flags, const RankProcess& process) {
    ProgressLine progress;
    tutti::TuneOptions options{.output = flags.output,
                               .overwrite = flags.overwrite,
                               .devices = flags.devices,
                               .communicator = process.communicator(),
                               .stop = process.stop_token()};
    if (!flags.quiet) options.on_progress = [&](const Progress& now) { progress.show(now); };
    options.on_warning = [&](const std::string& message) {
        progress.clear();
        warn(message);
    };
    const tutti::Outcome outcome = tutti::tune(job_from(flags, process), options);
    if (process.is_first()) print_outcome(outcome, flags, process.signal_name());
    if (outcome.state == tutti::Outcome::State::stopped) return exit_resumable;
    return outcome.ok() ? exit_done : exit_failed;
}

const Command tune_command{
    "tune", "Find the fastest correct configuration, alone or under mpirun or srun",
    "  tutti tune job.toml -o blur.h5\n"
    "  mpirun -n 4 --bind-to none tutti tune job.toml --max-evaluations 200 --prior old.h5\n"
    "  tutti tune --replay cache.json.gz --strategy pso --max-evaluations 100 --seed 3",
    [](Options& declared) -> Command::Action {
        const auto flags = std::make_shared<TuneFlags>();
        flags->declare(declared);
        return [=] {
            RankProcess process;
            return process.run([&] { return run_tune(*flags, process); });
        };
    }};

}  // namespace
}  // namespace tutti::detail
