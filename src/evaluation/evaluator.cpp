#include "evaluation/evaluator.h"

#include <algorithm>
#include <chrono>
#include <numeric>
#include <random>
#include <thread>

#include "core/statistics.h"
#include "evaluation/peaks.h"
#include "evaluation/profiling.h"
#include "evaluation/stopping.h"
#include "evaluation/strength.h"

namespace tutti::detail {
namespace {

constexpr int throttle_retries = 6;

}  // namespace

Evaluator::Evaluator(const Job& job, const DeviceInfo& info, OpenDevices devices, WorkloadCache cache,
                     Announce announce)
    : context_(job, info, std::move(devices), std::move(announce)),
      supply_(context_, cache),
      sensors_(info.uuid),
      throttle_retries_left_(throttle_retries) {}

template <class Action>
void Evaluator::attempt(std::size_t position, Measurement& measurement, Action action) {
    if (measurement.status != Status::ok) return;
    context_.turn_to(position);
    try {
        action();
    } catch (const DeviceError& error) {
        // The parent decides on these two: it replaces a crashed process, and knows whose the fault is.
        if (error.status() == Status::crash || context_.activity() == Step::Activity::computing_expected)
            throw;
        measurement = {.status = error.status(),
                       .message = error.what(),
                       .phases = measurement.phases,
                       .resources = measurement.resources,
                       .extras = measurement.extras};
    }
}

void Evaluator::sample_alone(LoadedConfiguration& configuration, Measurement& measurement,
                             const Request& request) {
    for (int retries = 0;; ++retries) {
        SamplingVerdict verdict = SamplingVerdict::go_on;
        while (verdict == SamplingVerdict::go_on) {
            configuration.sample();
            verdict =
                judge_samples(measurement, request.best_ms, context_.job().measure, context_.info().is_gpu);
            if (request.may_estimate && context_.info().is_gpu &&
                one_launch_is_enough(measurement, request.best_ms))
                verdict = SamplingVerdict::clear_loser;
        }
        measurement.cut_short = verdict == SamplingVerdict::clear_loser;
        const Nvml::Reading reading = sensors_.read();
        measurement.telemetry = reading.telemetry;
        if (!reading.worth_retrying) throttle_retries_left_ = throttle_retries;
        if (!reading.worth_retrying || retries == 2 || throttle_retries_left_ == 0) return;
        // The card was slowed by heat: let it cool, and time again.
        --throttle_retries_left_;
        measurement.samples_ms.clear();
        std::this_thread::sleep_for(std::chrono::milliseconds(500));
    }
}

void Evaluator::sample_interleaved(const std::vector<std::unique_ptr<LoadedConfiguration>>& loaded,
                                   std::vector<Measurement>& measurements) {
    std::vector<std::size_t> order(loaded.size());
    std::iota(order.begin(), order.end(), std::size_t{0});
    std::mt19937 random(order.size());
    std::vector<bool> needed(loaded.size(), true);
    while (std::find(needed.begin(), needed.end(), true) != needed.end()) {
        // A new order each round, so that none always follows the same rival.
        std::ranges::shuffle(order, random);
        for (const std::size_t k : order) {
            if (needed[k]) attempt(k, measurements[k], [&] { loaded[k]->sample(); });
        }
        needed = finalists_to_sample(measurements, context_.job().measure);
    }
    const Telemetry telemetry = sensors_.read().telemetry;
    for (Measurement& measurement : measurements) measurement.telemetry = telemetry;
}

void Evaluator::conclude(LoadedConfiguration& configuration, Measurement& measurement) {
    const Estimate time = estimate(measurement.samples_ms);
    measurement.time_ms = time.median;
    measurement.spread_ms = time.spread;
    if (context_.job().measure.energy) configuration.measure_energy(sensors_);
    // One that could win is checked again: it may have been right only by luck, or only the first time.
    if (!measurement.cut_short) configuration.verify();
}

NamedValues Evaluator::assess(const Request& request) {
    const Job& job = context_.job();
    if (!job.verify.is_enabled) return unverified_notes();
    const CompiledConfiguration& trial = request.configurations.at(0);
    const Scope scope = configuration_scope(request.constants, context_.info().model, trial.values);
    const Workload workload = supply_.workload_for(request, trial, scope);
    std::vector<ArrayFacts> arrays(job.arguments.size());
    for (std::size_t k = 0; k < arrays.size(); ++k) {
        const GuardedArray* array = workload.array(k);
        if (array == nullptr) continue;
        const bool is_filled = array->argument().access == Access::read || array->is_updated_in_place();
        arrays[k] = {array->form(), is_filled ? array->initial() : "", array->expectation()};
    }
    if (!request.verifier) return verification_notes(job, scope, arrays);
    UserVerifier verifier(context_, *request.verifier, request.verifier_seconds);
    return verification_notes(job, scope, arrays, [&](const ArgumentBytes& contents) {
        return verifier.judge(scope, contents).accepts();
    });
}

/// It reports no failure, since the request that needs this work will meet the same.
Outcome Evaluator::work_ahead(const Request& request) {
    const CompiledConfiguration& first = request.configurations.at(0);
    Outcome outcome{std::vector<Measurement>(1)};
    try {
        if (request.mode == Request::Mode::prepare) {
            supply_.prepare(request,
                            configuration_scope(request.constants, context_.info().model, first.values));
        } else if (supply_.awaits_reference()) {
            LoadedConfiguration(context_, supply_, request, first, outcome.measurements[0]).preview();
        }
    } catch (const DeviceError& error) {
        if (error.status() == Status::crash) throw;
    } catch (const InputError&) {
        return outcome;
    }
    outcome.awaits_reference = supply_.awaits_reference();
    return outcome;
}

std::optional<double> Evaluator::screen_or_verify(const Request& request, LoadedConfiguration& configuration,
                                                  Measurement& measurement) {
    std::optional<double> predicted_ms;
    if (request.may_estimate && request.may_experiment) {
        const Screening& screening = screenings_[to_text(request.constants)];
        if (screening.is_worth_trying(request.best_ms)) predicted_ms = configuration.predict_time();
        const auto time_ms =
            predicted_ms ? screening.time_of_loser(*predicted_ms, request.best_ms) : std::nullopt;
        measurement.time_ms = time_ms.value_or(not_measured);
        measurement.estimate = time_ms.has_value();
    }
    if (!measurement.estimate) configuration.verify();
    return predicted_ms;
}

void Evaluator::skip_needless_restoring(const std::vector<std::unique_ptr<LoadedConfiguration>>& loaded,
                                        std::vector<Measurement>& measurements) {
    bool all_can = true;
    for (std::size_t k = 0; k < loaded.size(); ++k)
        attempt(k, measurements[k], [&] { all_can = all_can && loaded[k]->can_skip_restoring(); });
    for (std::size_t k = 0; k < loaded.size() && all_can; ++k)
        attempt(k, measurements[k], [&] { loaded[k]->skip_restoring(); });
}

Outcome Evaluator::evaluate(const Request& request) {
    context_.turn_to(0);
    context_.begin(Step::Activity::preparing);
    if (request.support) context_.load_support(*request.support);
    if (request.mode == Request::Mode::prepare || request.mode == Request::Mode::preview)
        return work_ahead(request);
    if (request.mode == Request::Mode::assess) return {.notes = assess(request)};
    if (request.mode == Request::Mode::profile) return profile(context_, supply_, request);
    if (request.mode == Request::Mode::peaks)
        return {.notes = measure_peaks(context_, request.configurations.at(0).binary)};

    Outcome outcome{std::vector<Measurement>(request.configurations.size())};
    std::vector<Measurement>& measurements = outcome.measurements;
    std::vector<std::unique_ptr<LoadedConfiguration>> loaded(measurements.size());
    std::optional<double> predicted_ms;
    for (std::size_t k = 0; k < loaded.size(); ++k) {
        attempt(k, measurements[k], [&] {
            loaded[k] = std::make_unique<LoadedConfiguration>(context_, supply_, request,
                                                              request.configurations[k], measurements[k]);
            if (request.mode == Request::Mode::audit || request.mode == Request::Mode::check)
                return loaded[k]->audit();
            predicted_ms = screen_or_verify(request, *loaded[k], measurements[k]);
            if (context_.job().measure.error) loaded[k]->measure_error();
        });
        const bool has_run = measurements[k].status != Status::launch_error && loaded[k];
        if (request.return_outputs && has_run) outcome.outputs = loaded[k]->outputs();
    }
    if (request.mode != Request::Mode::time && request.mode != Request::Mode::interleave) return outcome;
    if (predicted_ms && measurements.front().estimate) return outcome;

    skip_needless_restoring(loaded, measurements);
    if (request.mode == Request::Mode::interleave) sample_interleaved(loaded, measurements);
    for (std::size_t k = 0; k < loaded.size(); ++k) {
        attempt(k, measurements[k], [&] {
            if (request.mode == Request::Mode::time) sample_alone(*loaded[k], measurements[k], request);
            conclude(*loaded[k], measurements[k]);
            if (predicted_ms)
                screenings_[to_text(request.constants)].learn(*predicted_ms, measurements[k].time_ms);
            if (request.mode == Request::Mode::interleave)
                set_value(measurements[k].extras, "program_id",
                          loaded[k]->identity(request.configurations[k].binary));
        });
    }
    return outcome;
}

}  // namespace tutti::detail
