#include "coordinator/campaign/campaign_run.h"

#include <fmt/core.h>

#include <algorithm>

namespace tutti {
namespace {

/// CPU times wander, and one CPU alone has nothing to be compared with.
double drift_noise(const Fleet& fleet, const ModelGroup& group) {
    if (fleet.seat(group.seats.front()).record.info.is_gpu) return 0.03;
    return group.seats.size() > 1 ? 0.1 : never;
}

}  // namespace

bool same_values(const NamedValues& a, const NamedValues& b) {
    return a.size() == b.size() && std::ranges::all_of(a, [&](const auto& named) {
               const Value* other = find_value(b, named.first);
               return other != nullptr && same_value(named.second, *other);
           });
}

double device_seconds(const Measurement& measurement) {
    const Phases& phases = measurement.phases;
    return (phases.setup_ms + phases.verify_ms + phases.benchmark_ms) / 1000.0;
}

CampaignRun::CampaignRun(const Plan& run_plan, const Fleet& fleet, std::size_t model_position,
                         Problem own_problem, const Campaign& stored, std::set<std::string>& warned_metrics)
    : plan(run_plan),
      model(model_position),
      problem(std::move(own_problem)),
      points(plan.job.parameters, stored.info.parameters),
      scorer(plan, problem, fleet.models()[model].model, warned_metrics),
      search(plan.job, problem.space, /*is_simulated=*/plan.trials_per_device > 0),
      drift(plan.job.measure.drift_interval, drift_noise(fleet, fleet.models()[model])),
      record(stored.info) {
    describe(fleet.models()[model]);
    restore(stored);
    record.planned = stored.trials.size() + search.planned() - std::min(search.planned(), search.finished());
}

void CampaignRun::describe(const ModelGroup& group) {
    const Job& job = plan.job;
    objectives_changed = record.objectives != job.search.objectives;
    record.model = group.model;
    record.compiler = group.compiler;
    record.constants = problem.constants;
    record.listed_constants = job.listed_constants;
    record.problem_size = problem.size;
    record.parameters = points.stored_parameters();
    record.objectives = job.search.objectives;
    record.strategy = job.search.strategy;
    record.seed = job.search.seed;
    record.space_size = problem.space.size();
    for (const auto& [name, formula] : job.metrics) {
        metric_columns.push_back(std::ranges::find(record.metrics, name) - record.metrics.begin());
        if (metric_columns.back() == record.metrics.size()) record.metrics.push_back(name);
    }
}

void CampaignRun::restore(const Campaign& stored) {
    const auto first_good = std::ranges::find(stored.trials, Status::ok,
                                              [](const Trial& trial) { return trial.measurement.status; });
    if (first_good != stored.trials.end() && find_stored(first_good->point)) {
        for (const DriftSample& sample : stored.drift)
            drift.add(sample.device, sample.at_s, sample.time_ms, 0);
    }
    for (const Trial& trial : stored.trials) {
        if (const auto index = find_stored(trial.point)) {
            learn(*index, trial.measurement, drift.correction_at(trial.device, trial.finished_s));
        } else {
            ++rows_outside;
        }
    }
}

void CampaignRun::begin(bool is_alone) {
    if (rows_outside > 0) {
        plan.warn(
            fmt::format("{} stored rows of {} are outside the space now: they cannot win, but lists and the "
                        "Pareto front still show them",
                        rows_outside, title()));
    }
    if (plan.is_replay) {
        early_stop.disarm();
    } else {
        begin_baseline(is_alone);
    }
    if (reference) early_stop.disarm();
    for (const NamedValues& start : plan.job.search.start) {
        if (const auto index = find(start)) {
            search.add(*index);
            continue;
        }
        const std::string fault =
            fmt::format("the starting point {} is not in the space of {}", to_text(start), title());
        if (is_alone) fail_at(plan.job.search.origin, fault);
        plan.warn(fault);
    }
}

void CampaignRun::begin_baseline(bool is_alone) {
    const Job& job = plan.job;
    const bool is_needed = needs_baseline(job, record.model.backend);
    if (const auto given = job.baseline.empty() ? std::nullopt : find(job.baseline)) {
        // On a resume with the budget spent, nothing is verified but the finalists.
        if (search.add(*given) || !reference) return baseline.insist_on(*given);
    } else if (!job.baseline.empty()) {
        const std::string fault = fmt::format("the baseline {} breaks a restriction or a launch limit on {}",
                                              to_text(job.baseline), title());
        if (is_alone || is_needed) fail_at(job.baseline_origin, fault);
        plan.warn(fault + ", so the first configuration that runs is used there");
    }
    const auto stored = find_stored(record.baseline);
    if (stored && search.state(*stored) == Search::State::succeeded) return baseline.offer(*stored);
    // Stored results were verified against the old baseline, so only one of them can take its place.
    if (is_needed && reference) return baseline.offer(*reference);
    search.add(0);
    baseline.offer(0);
    if (reference) baseline.offer(*reference);
}

std::string CampaignRun::title() const {
    std::string text = record.model.name;
    for (const std::string& name : record.listed_constants) {
        if (const Value* value = find_value(record.constants, name)) {
            text += fmt::format(", {}={}", name, to_text(*value));
        }
    }
    return text;
}

NamedValues CampaignRun::configuration(Index index) const {
    return values_at(plan.job.parameters, problem.space.point(index));
}

std::optional<Index> CampaignRun::find(const NamedValues& values) const {
    const auto point = find_point(plan.job.parameters, values);
    return point ? problem.space.find(*point) : std::nullopt;
}

std::optional<Index> CampaignRun::find_stored(const Point& point) const {
    const auto today = points.from_stored(point);
    return today ? problem.space.find(*today) : std::nullopt;
}

Trial CampaignRun::make_trial(Index index, std::uint32_t device, Measurement measurement, double now) {
    std::vector<double> metrics(record.metrics.size(), not_measured);
    const std::vector<double> values = scorer.metrics(index, measurement);
    for (std::size_t k = 0; k < values.size(); ++k) metrics[metric_columns[k]] = values[k];
    return {id(),
            device,
            points.to_stored(problem.space.point(index)),
            now,
            static_cast<float>(drift.ratio(device)),
            std::move(measurement),
            std::move(metrics)};
}

Cost CampaignRun::learn(Index index, const Measurement& measurement, double slowness) {
    const bool succeeded = measurement.status == Status::ok;
    const Cost cost = scorer.cost(index, measurement, slowness);
    const Cost best_before = search.best();
    search.record(index, succeeded, cost);
    if (search.best() != best_before) leader = index;
    if (succeeded && !reference) reference = index;
    return cost;
}

}  // namespace tutti
