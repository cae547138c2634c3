#include "evaluation/evaluator.h"

#include <algorithm>
#include <chrono>
#include <numeric>
#include <random>
#include <thread>

#include "core/statistics.h"
#include "evaluation/stopping.h"

namespace tutti {
namespace {

constexpr int throttle_retries = 6;

}  // namespace

Evaluator::Evaluator(const Job& job, const DeviceInfo& info, std::unique_ptr<Device> device, Stash stash,
                     Announce announce)
    : bench_(job, info, std::move(device), std::move(announce)),
      supply_(bench_, stash),
      sensors_(info.uuid),
      throttle_retries_left_(throttle_retries) {}

template <class Action>
void Evaluator::attempt(std::size_t contender, Measurement& measurement, Action action) {
    if (measurement.status != Status::ok) return;
    bench_.turn_to(contender);
    try {
        action();
    } catch (const DeviceError& error) {
        if (error.status() == Status::crash || bench_.activity() == Step::Activity::oracle) throw;
        measurement = {.status = error.status(),
                       .message = error.what(),
                       .phases = measurement.phases,
                       .resources = measurement.resources};
    }
}

void Evaluator::sample_alone(Entrant& entrant, Measurement& measurement, double best_ms) {
    for (int retries = 0;; ++retries) {
        SamplingVerdict verdict = SamplingVerdict::go_on;
        while (verdict == SamplingVerdict::go_on) {
            entrant.sample();
            verdict = judge_samples(measurement, best_ms, bench_.job().measure, bench_.info().is_gpu);
        }
        measurement.cut_short = verdict == SamplingVerdict::clear_loser;
        const Nvml::Reading reading = sensors_.read();
        measurement.telemetry = reading.telemetry;
        if (!reading.worth_retrying) throttle_retries_left_ = throttle_retries;
        if (!reading.worth_retrying || retries == 2 || throttle_retries_left_ == 0) return;
        --throttle_retries_left_;
        measurement.samples_ms.clear();
        std::this_thread::sleep_for(std::chrono::milliseconds(500));
    }
}

void Evaluator::sample_interleaved(const std::vector<std::unique_ptr<Entrant>>& entrants,
                                   std::vector<Measurement>& measurements) {
    std::vector<std::size_t> order(entrants.size());
    std::iota(order.begin(), order.end(), std::size_t{0});
    std::mt19937 random(order.size());
    std::vector<bool> needed(entrants.size(), true);
    while (std::find(needed.begin(), needed.end(), true) != needed.end()) {
        // A new order each round, so that none always follows the same rival.
        std::ranges::shuffle(order, random);
        for (const std::size_t k : order) {
            if (needed[k]) attempt(k, measurements[k], [&] { entrants[k]->sample(); });
        }
        needed = finalists_to_sample(measurements, bench_.job().measure);
    }
    const Telemetry telemetry = sensors_.read().telemetry;
    for (Measurement& measurement : measurements) measurement.telemetry = telemetry;
}

void Evaluator::conclude(Entrant& entrant, Measurement& measurement) {
    const Estimate time = estimate(measurement.samples_ms);
    measurement.time_ms = time.median;
    measurement.spread_ms = time.spread;
    if (bench_.job().measure.energy) entrant.measure_energy(sensors_);
    // One that could win is checked again: it may have been right only by luck, or only the first time.
    if (!measurement.cut_short) entrant.verify();
}

Outcome Evaluator::evaluate(const Request& request) {
    bench_.turn_to(0);
    bench_.begin(Step::Activity::preparing);
    if (request.support) bench_.load_support(*request.support);

    Outcome outcome{std::vector<Measurement>(request.contenders.size())};
    std::vector<Measurement>& measurements = outcome.measurements;
    std::vector<std::unique_ptr<Entrant>> entrants(measurements.size());
    for (std::size_t k = 0; k < entrants.size(); ++k) {
        attempt(k, measurements[k], [&] {
            entrants[k] =
                std::make_unique<Entrant>(bench_, supply_, request, request.contenders[k], measurements[k]);
            entrants[k]->verify();
            if (bench_.job().measure.error) entrants[k]->measure_error();
        });
        const bool has_run = measurements[k].status != Status::launch_error && entrants[k];
        if (request.return_outputs && has_run) outcome.outputs = entrants[k]->outputs();
    }
    if (request.mode == Request::Mode::verify) return outcome;

    if (request.mode == Request::Mode::interleave) sample_interleaved(entrants, measurements);
    for (std::size_t k = 0; k < entrants.size(); ++k) {
        attempt(k, measurements[k], [&] {
            if (request.mode == Request::Mode::time)
                sample_alone(*entrants[k], measurements[k], request.best_ms);
            conclude(*entrants[k], measurements[k]);
        });
    }
    return outcome;
}

}  // namespace tutti
