#include <fmt/core.h>

#include <cmath>

#include "api/devices.h"
#include "api/guard.h"
#include "api/job_state.h"
#include "api/results_state.h"
#include "job/assignments.h"
#include "job/problem.h"
#include "tutti/tune.h"
#include "worker/compiler_choice.h"
#include "worker/interrupted.h"
#include "worker/single_run.h"

namespace tutti::detail {
namespace {

Run run_one(const JobState& state, const NamedValues& values, const Devices& devices,
            const std::stop_token& stop) {
    Job job = state.prepared(values);
    const NamedValues chosen = assigned_parameters(job, values, "run");
    const std::vector<NamedValues> problems = problems_of(job);
    if (problems.size() > 1) {
        throw InputError(fmt::format("run needs one problem, and {} has {}: give a value for {}", job.path,
                                     problems.size(), join(job.listed_constants, ", ")));
    }
    choose_compilers(job, filter_of(devices).backend, stop);
    SingleRun done = run_single(job, problems.front(), chosen, filter_of(devices), true, stop);
    Run result{row_of(done.device.model, problems.front(), done.configuration, done.measurement)};
    result.row.columns = {done.measurement.extras.begin(), done.measurement.extras.end()};
    for (const std::string& name : measured_quantities()) {
        const double value = measured_quantity(done.measurement, name).value_or(not_measured);
        if (!std::isnan(value)) result.row.columns[name] = value;
    }
    for (auto& [name, array] : done.outputs) {
        result.outputs[name] = {std::string(name_of(array.type)), array.shape, std::move(array.data)};
    }
    return result;
}

}  // namespace
}  // namespace tutti::detail

namespace tutti {

Run run(const Job& job, const Values& values, const RunOptions& options) {
    const detail::JobState state = detail::JobState::of(job);
    detail::Callbacks callbacks(options.stop, options.on_warning);
    std::optional<Run> result = detail::with_typed_errors([&]() -> std::optional<Run> {
        try {
            return detail::run_one(state, {values.begin(), values.end()}, options.devices,
                                   callbacks.stop_token());
        } catch (const detail::Interrupted&) {
            return std::nullopt;
        }
    });
    callbacks.rethrow();
    if (!result) throw StoppedError("stopped on request");
    return std::move(*result);
}

}  // namespace tutti
