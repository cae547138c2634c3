#include "tutti/tune.h"

#include <algorithm>

#include "api/devices.h"
#include "api/guard.h"
#include "api/job_state.h"
#include "api/results_state.h"
#include "cluster/mpi_link.h"
#include "job/load.h"
#include "worker/compiler_choice.h"
#include "worker/compiling/compile_faults.h"
#include "worker/interrupted.h"
#include "worker/matching/source_match.h"
#include "worker/worker.h"

namespace tutti::detail {
namespace {

TuningOutcome match_and_tune(Plan plan, Transport& transport, TuningSettings settings, const Devices& devices,
                             const std::stop_token& stop) {
    settings.adapt = [&](Job& planned) {
        const std::vector<Source> before = planned.kernel.sources;
        choose_compilers(planned, filter_of(devices).backend, stop);
        return !std::ranges::equal(before, planned.kernel.sources, {}, &Source::compiler, &Source::compiler);
    };
    settings.vet = [&](const Job& planned, const DeviceInfo& device, const std::vector<Problem>& problems,
                       bool is_compiled_here) {
        SourceMatch match(planned, stop);
        const auto toolchain = is_compiled_here ? std::optional(device.toolchain) : std::nullopt;
        try {
            for (const Problem& problem : problems)
                match.require({MatchRequest::Occasion::tune, device.model, toolchain, problem.constants,
                               problem.space});
        } catch (const MachineFault& fault) {
            // Other ranks may be healthy.
            warn(std::string("the job was not matched with its source, because ") + fault.what());
        } catch (const Interrupted&) {
            throw Interruption(Fatal{"stopped on request", Ending::stopped});
        }
    };
    return tune_plan(std::move(plan), transport, settings);
}

/// Faults show inside the run, so that every rank learns of them and none is left waiting.
Subject subject_of(const JobState& job, const Devices& devices, const std::stop_token& stop) {
    if (job.subject) return *job.subject;
    const auto start = [&devices](Rank rank, Outbox& outbox) {
        return start_worker(rank, filter_of(devices), outbox);
    };
    const auto tune_job = [&job, &devices, stop](Transport& transport, const TuningSettings& settings) {
        Job prepared = job.prepared();
        require_parameters(prepared);
        Plan plan = plan_for(std::move(prepared));
        if (job.adjust) job.adjust(plan);
        return match_and_tune(std::move(plan), transport, settings, devices, stop);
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
    settings.signal_name = state.signal_name;
    if (options.on_progress) {
        settings.on_progress = [&](const Progress& progress) {
            callbacks.call(options.on_progress, progress);
        };
    }
    detail::TuningOutcome outcome = detail::with_typed_errors([&] {
        const auto link = options.communicator ? detail::link_over(*options.communicator) : nullptr;
        return detail::tune_as_rank(detail::subject_of(state, options.devices, callbacks.stop_token()),
                                    settings, link.get(), callbacks.stop_token());
    });
    callbacks.rethrow();
    return detail::public_outcome(std::move(outcome));
}

}  // namespace tutti
