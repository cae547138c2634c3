#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <array>
#include <set>

#include "api/job_state.h"
#include "bindings.h"
#include "coordinator/campaign/scorer.h"
#include "job/sections.h"
#include "replay/replay_subject.h"
#include "store/store.h"
#include "tutti/tune.h"

// The engine runs without the interpreter's lock, so each function that it calls back takes the lock, and
// holds Python's objects only by handle. `hooks` is a tutti._core.Hooks, whose functions never raise.

namespace tutti::detail {
namespace {

bool has_hook(nb::handle hooks, const char* name) { return !hooks.attr(name).is_none(); }

std::function<void(const std::string&)> warning_hook(nb::handle hooks) {
    return [hooks](const std::string& message) {
        const nb::gil_scoped_acquire locked;
        hooks.attr("on_warning")(python_text(message));
    };
}

void report_progress(nb::handle hooks, const Progress& now) {
    const nb::gil_scoped_acquire locked;
    hooks.attr("on_progress")(nb::make_tuple(now.finished, now.planned, now.failed_now, now.seconds,
                                             now.is_last, python_text(now.text())));
}

void compute_metrics_by(nb::handle hooks, Plan& plan) {
    const auto compute = [hooks, formulas = plan.job.metrics](std::size_t metric, const Scope& known,
                                                              const Measurement& measurement) {
        const nb::gil_scoped_acquire locked;
        return nb::cast<std::optional<double>>(hooks.attr("metric")(
            formulas[metric].first, python_dict(known.values), python_row({}, measurement)));
    };
    plan.problems = [compute, build = plan.problems](const Job& job, const DeviceModel& model) {
        std::vector<Problem> problems = build(job, model);
        for (Problem& problem : problems) problem.computed_metric = compute;
        return problems;
    };
}

void report_trials_to(nb::handle hooks, Plan& plan) {
    plan.watch = [hooks, reported = std::vector<std::size_t>()](const Results& results) mutable {
        reported.resize(results.campaigns.size());
        for (const Campaign& campaign : results.campaigns) {
            for (std::size_t& k = reported[campaign.info.id]; k < campaign.trials.size(); ++k) {
                const Trial& trial = campaign.trials[k];
                const nb::gil_scoped_acquire locked;
                hooks.attr("on_trial")(
                    python_row(values_at(campaign.info.parameters, trial.point), trial.measurement));
            }
        }
    };
}

using KnownResults = std::vector<std::pair<NamedValues, Measurement>>;

KnownResults ask_for_known_results(nb::handle hooks, const DeviceModel& model, const Problem& problem) {
    const nb::gil_scoped_acquire locked;
    nb::list size;
    for (const std::int64_t axis : problem.size) size.append(axis);
    KnownResults known;
    for (const nb::handle row : hooks.attr("known_results")(python_text(model.name), size)) {
        Measurement measurement{.status = parse_status(nb::cast<std::string>(row["status"])).value(),
                                .message = nb::cast<std::string>(row["message"]),
                                .time_ms = nb::cast<double>(row["columns"]["time_ms"]),
                                .samples_ms = nb::cast<std::vector<float>>(row["samples_ms"]),
                                .program = ProgramOrigin::cached};
        known.emplace_back(values_from(nb::cast<nb::dict>(row["configuration"])), std::move(measurement));
    }
    return known;
}

/// Stores them as the first campaign, as if an earlier run had measured them on this device.
void preload_known_results(nb::handle hooks, const Plan& plan, const DeviceInfo& device, Store& store) {
    const Problem problem = plan.problems(plan.job, device.model).front();
    KnownResults known = ask_for_known_results(hooks, device.model, problem);
    if (known.empty() || !store.results().campaigns.empty()) return;
    CampaignRecord campaign{.model = device.model,
                            .compiler = device.compiler,
                            .constants = problem.constants,
                            .parameters = plan.job.parameters};
    for (const auto& metric : plan.job.metrics) campaign.metrics.push_back(metric.first);
    store.append(DeviceRecord{0, device});
    store.append(campaign);
    std::set<std::string> warned;
    const Scorer scorer(plan.job, problem, device.model, warned);
    for (auto& [configuration, measurement] : known) {
        const std::optional<Point> point = find_point(plan.job.parameters, configuration);
        const std::optional<Index> index = point ? problem.space.find(*point) : std::nullopt;
        if (!point || !index) continue;
        std::vector<double> metrics = scorer.metrics(*index, measurement);
        store.append(
            Trial{.point = *point, .measurement = std::move(measurement), .metrics = std::move(metrics)});
    }
}

tutti::Job with_hooks(const tutti::Job& job, nb::handle hooks) {
    JobState state = JobState::of(job);
    state.adjust = [hooks](Plan& plan) {
        const nb::gil_scoped_acquire locked;
        if (has_hook(hooks, "metric")) compute_metrics_by(hooks, plan);
        if (has_hook(hooks, "on_trial")) report_trials_to(hooks, plan);
        if (has_hook(hooks, "known_results")) plan.preload = std::bind_front(preload_known_results, hooks);
    };
    return JobState::wrap(std::move(state));
}

/// A job that tunes recorded results by the [search] of `settings`.
tutti::Job replay_job(const std::string& path, const tutti::Job& settings) {
    const auto adjust = [state = JobState::of(settings)](Job& job) {
        job.folder = state.folder;
        job.path = state.path;
        read_search(parse_toml(state.current_text(), state.path), job);
    };
    return JobState::wrap({.subject = replay_subject({.table = path, .adjust = adjust})});
}

Devices devices_from(const std::vector<std::string>& choice) {
    return {choice.at(0), choice.at(1), choice.at(2)};
}

nb::tuple tune_job(const tutti::Job& job, nb::handle hooks, const std::stop_source& stop,
                   const std::vector<std::string>& devices, const std::string& output, bool overwrite,
                   std::optional<std::int64_t> communicator) {
    const tutti::Job hooked = with_hooks(job, hooks);
    const TuneOptions options{output,
                              overwrite,
                              devices_from(devices),
                              communicator,
                              stop.get_token(),
                              std::bind_front(report_progress, hooks),
                              warning_hook(hooks)};
    tutti::Outcome outcome;
    {
        const nb::gil_scoped_release unlocked;
        outcome = tutti::tune(hooked, options);
    }
    constexpr std::array states{"done", "stopped", "failed"};
    return nb::make_tuple(states.at(static_cast<std::size_t>(outcome.state)), python_text(outcome.message),
                          outcome.results);
}

nb::tuple run_job(const tutti::Job& job, nb::handle hooks, const std::stop_source& stop,
                  const std::vector<std::string>& devices, const nb::dict& configuration) {
    const NamedValues values = values_from(configuration);
    const RunOptions options{devices_from(devices), stop.get_token(), warning_hook(hooks)};
    Run done;
    {
        const nb::gil_scoped_release unlocked;
        done = tutti::run(job, {values.begin(), values.end()}, options);
    }
    done.row.columns["device"] = done.row.device;
    nb::dict outputs;
    for (auto& [name, array] : done.outputs) {
        const std::string bytes = std::move(array.bytes);
        outputs[name.c_str()] =
            nb::make_tuple(array.type, array.shape, nb::bytearray(bytes.data(), bytes.size()));
    }
    return nb::make_tuple(python_row(done.row), outputs);
}

}  // namespace

void bind_tuning(nb::module_& module) {
    nb::class_<std::stop_source>(module, "Stop")
        .def(nb::init<>())
        .def(
            "request", [](std::stop_source& stop) { stop.request_stop(); },
            nb::call_guard<nb::gil_scoped_release>());
    module.def("tune", tune_job, nb::arg("job"), nb::arg("hooks"), nb::arg("stop"), nb::arg("devices"),
               nb::arg("output"), nb::arg("overwrite"), nb::arg("communicator").none());
    module.def("run", run_job);
    module.def("replay_job", replay_job);
}

}  // namespace tutti::detail
