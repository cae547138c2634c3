#include "worker/application/application_evaluator.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <random>

#include "backends/device.h"
#include "core/clock.h"
#include "core/statistics.h"
#include "evaluation/stopping.h"
#include "evaluation/strength.h"
#include "worker/application/application_run.h"

namespace tutti::detail {
namespace {

/// After its first run, a configuration gets those that fit in this time.
constexpr double sampling_budget_ms = 3000;
/// Finalists this close to each other get up to three runs, within a larger budget.
constexpr double close_finalists_ratio = 1.05;
constexpr std::size_t close_finalist_runs = 3;
constexpr double close_finalist_budget_ms = 30'000;
/// A longer program is not run for the audit alone, if it has been seen to be right here.
constexpr double longest_audited_run_ms = 1000;

bool has_time_for_a_run(const Measurement& so_far, double budget_ms) {
    const double spent = so_far.phases.benchmark_ms + so_far.phases.verify_ms;
    return spent + spent / static_cast<double>(so_far.samples_ms.size()) <= budget_ms;
}

/// The leader too, if it has a rival.
std::vector<bool> close_to_the_lead(const std::vector<Measurement>& finalists) {
    std::vector<double> times;
    times.reserve(finalists.size());
    for (const Measurement& each : finalists)
        times.push_back(each.samples_ms.empty() ? HUGE_VAL : estimate(each.samples_ms).median);
    const double limit = close_finalists_ratio * std::ranges::min(times);
    const bool is_contested = std::ranges::count_if(times, [&](double time) { return time < limit; }) > 1;
    std::vector<bool> close(times.size());
    for (std::size_t k = 0; k < times.size(); ++k) close[k] = is_contested && times[k] < limit;
    return close;
}

std::vector<bool> finalists_to_run(const std::vector<Measurement>& finalists,
                                   const MeasureSettings& settings) {
    std::vector<bool> needed = finalists_to_sample(finalists, settings);
    const std::vector<bool> close = close_to_the_lead(finalists);
    for (std::size_t k = 0; k < finalists.size(); ++k) {
        const std::size_t count = finalists[k].samples_ms.size();
        if (!needed[k] || count < settings.samples) continue;
        const bool may_decide = close[k] && count < close_finalist_runs;
        needed[k] =
            has_time_for_a_run(finalists[k], may_decide ? close_finalist_budget_ms : sampling_budget_ms);
    }
    return needed;
}

NamedValues notes_on_checks(const Job& job) {
    if (!job.verify.is_enabled) return unverified_notes();
    const Application& application = job.application.value();
    if (application.is_verified()) return {{"checks", checks_in_words(application)}};
    return {{"weak the output", std::string("only the exit code is verified, so a wrong result can win; give "
                                            "[application] an 'expect', 'expect_files' or 'verify'")}};
}

}  // namespace

/// The runs of one configuration in one request.
struct ApplicationEvaluator::Series {
    bool is_ok() const { return measurement.status == Status::ok; }

    ApplicationRun run;
    std::string key;  ///< In right_runs_.
    Measurement measurement;
    std::vector<RunFigures> figures;
};

ApplicationEvaluator::ApplicationEvaluator(const Job& job, DeviceInfo device, Announce announce)
    : job_(job), device_(std::move(device)), announce_(std::move(announce)) {}

void ApplicationEvaluator::sample(Series& series) {
    Measurement& measurement = series.measurement;
    try {
        const RunFigures& figures = series.figures.emplace_back(series.run.run_once(measurement.phases));
        measurement.samples_ms.push_back(static_cast<float>(figures.time_ms));
        RightRuns& right = right_runs_[series.key];
        right = {right.count + 1, figures.wall_ms};
    } catch (const DeviceError& error) {
        measurement = {.status = error.status(), .message = error.what(), .phases = measurement.phases};
        if (!series.figures.empty()) mark_sometimes_wrong(measurement);
    }
}

void ApplicationEvaluator::sample_alone(Series& series, double best_ms) {
    Measurement& measurement = series.measurement;
    for (sample(series); series.is_ok(); sample(series)) {
        // A whole process scatters as host code does, on whatever device it runs.
        const SamplingVerdict verdict = judge_samples(measurement, best_ms, job_.measure, /*on_gpu=*/false);
        measurement.cut_short = verdict == SamplingVerdict::clear_loser;
        if (verdict != SamplingVerdict::go_on) return;
        if (job_.measure.samples == 0 && !has_time_for_a_run(measurement, sampling_budget_ms)) return;
    }
}

void ApplicationEvaluator::sample_in_turns(std::vector<Series>& all) {
    std::vector<std::size_t> order(all.size());
    std::iota(order.begin(), order.end(), std::size_t{0});
    std::mt19937 random(order.size());
    std::vector<Measurement> so_far(all.size());
    for (std::vector<bool> needed(all.size(), true); std::count(needed.begin(), needed.end(), true) > 0;
         needed = finalists_to_run(so_far, job_.measure)) {
        std::ranges::shuffle(order, random);
        for (const std::size_t k : order) {
            if (needed[k]) sample(all[k]);
            so_far[k] = all[k].measurement;
        }
    }
}

void ApplicationEvaluator::audit(Series& series) {
    const RightRuns earlier = right_runs_[series.key];
    if (earlier.count > 0 && earlier.wall_ms > longest_audited_run_ms)
        return set_value(series.measurement.extras, "audit_launches", earlier.count);
    const double start = steady_seconds();
    std::int64_t runs = 0;
    do {
        ++runs;
        sample(series);
    } while (series.is_ok() && audit_goes_on(runs, steady_seconds() - start));
    set_value(series.measurement.extras, "audit_launches", runs);
    series.measurement.samples_ms.clear();
    if (series.is_ok()) return;
    series.measurement.message.insert(
        0, fmt::format("wrong on launch {} of the audit, after being right: ", runs));
}

void ApplicationEvaluator::conclude(Series& series) const {
    Measurement& measurement = series.measurement;
    if (measurement.samples_ms.empty()) return;
    const Estimate time = estimate(measurement.samples_ms);
    measurement.time_ms = time.median;
    measurement.spread_ms = time.spread;
    const NamedTemplates& metrics = job_.application.value().metrics;
    for (std::size_t k = 0; k < metrics.size(); ++k) {
        // In double precision, since a metric may be a count.
        std::vector<double> values;
        values.reserve(series.figures.size());
        for (const RunFigures& figures : series.figures) values.push_back(figures.metrics[k]);
        std::ranges::sort(values);
        set_value(measurement.extras, metrics[k].first,
                  std::midpoint(values[(values.size() - 1) / 2], values[values.size() / 2]));
    }
}

Outcome ApplicationEvaluator::evaluate(const Request& request) {
    using Mode = Request::Mode;
    announce_({Step::Activity::preparing, 0, job_.measure.reference_timeout});
    if (request.mode == Mode::assess) {
        NamedValues notes = notes_on_checks(job_);
        // A verifier gets no time once it has hung at this.
        if (request.verifier_seconds > 0 &&
            ApplicationRun(job_, device_, request, 0, announce_).is_verified_without_a_run()) {
            set_value(notes, "weak the output",
                      std::string("the command 'verify' passes even if the program does not run; keep "
                                  "earlier outputs out of 'files'"));
        }
        return {.notes = std::move(notes)};
    }
    std::vector<Series> all;
    all.reserve(request.configurations.size());
    for (std::uint32_t k = 0; k < request.configurations.size(); ++k) {
        const ApplicationRun run(job_, device_, request, k, announce_);
        all.push_back({run, run.identity() + to_text(request.constants)});
    }
    if (request.mode == Mode::interleave) sample_in_turns(all);
    Outcome outcome;
    for (Series& series : all) {
        if (request.mode == Mode::verify || request.mode == Mode::check) sample(series);
        if (request.mode == Mode::time) sample_alone(series, request.best_ms);
        if (request.mode == Mode::audit) audit(series);
        conclude(series);
        if (!job_.verify.is_enabled) mark_unverified(series.measurement);
        if (request.mode == Mode::interleave && series.is_ok())
            set_value(series.measurement.extras, "program_id", series.run.identity());
        outcome.measurements.push_back(std::move(series.measurement));
    }
    return outcome;
}

}  // namespace tutti::detail
