#include "tutti/tune.h"

#include "api/devices.h"
#include "api/guard.h"
#include "api/job_state.h"
#include "api/results_state.h"
#include "cluster/mpi_link.h"
#include "job/load.h"
#include "worker/worker.h"

namespace tutti::detail {
namespace {

/// Faults show inside the run, so that every rank learns of them and none is left waiting.
Subject subject_of(const JobState& job, const Devices& devices) {
    if (job.subject) return *job.subject;
    const auto start = [&devices](Rank rank, Outbox& outbox) {
        return start_worker(rank, filter_of(devices), outbox);
    };
    const auto tune_job = [&job](Transport& transport, const TuningSettings& settings) {
        Job prepared = job.prepared();
        require_parameters(prepared);
        return tune_plan(plan_for(std::move(prepared)), transport, settings);
    };
    return {start, tune_job};
}

tutti::Outcome public_outcome(TuningOutcome outcome) {
    using State = tutti::Outcome::State;
    if (outcome.end.kind == Ending::refused) throw InputError(outcome.end.message);
    tutti::Outcome given{State::failed, std::move(outcome.end.message)};
    if (outcome.end.kind == Ending::done) given.state = State::done;
    if (outcome.end.kind == Ending::stopped) given.state = State::stopped;
    if (outcome.results) given.results = ResultsState::wrap({std::move(outcome.results)});
    return given;
}

}  // namespace
}  // namespace tutti::detail

namespace tutti {

Outcome tune(const Job& job, const TuneOptions& options) {
    // A callback may change the caller's job.
    const detail::JobState state = detail::JobState::of(job);
    detail::Callbacks callbacks(options.stop, options.on_warning);
    detail::TuningSettings settings{options.output, options.overwrite};
    if (options.on_progress) {
        settings.on_progress = [&](const Progress& progress) {
            callbacks.call(options.on_progress, progress);
        };
    }
    detail::TuningOutcome outcome = detail::with_typed_errors([&] {
        const auto link = options.communicator ? detail::link_over(*options.communicator) : nullptr;
        return detail::tune_as_rank(detail::subject_of(state, options.devices), settings, link.get(),
                                    callbacks.stop_token());
    });
    callbacks.rethrow();
    return detail::public_outcome(std::move(outcome));
}

}  // namespace tutti
