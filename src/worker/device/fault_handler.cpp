#include "worker/device/fault_handler.h"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <numeric>
#include <thread>

#include "backends/traits.h"
#include "evaluation/workload_supply.h"
#include "program/baseline.h"
#include "worker/device/machine_faults.h"

namespace tutti::detail {
namespace {

bool any_with(const Outcome& outcome, std::initializer_list<Status> statuses) {
    return std::ranges::find_first_of(outcome.measurements, statuses, {}, &Measurement::status) !=
           outcome.measurements.end();
}

bool all_ran_well(const Outcome& outcome) {
    return std::ranges::all_of(outcome.measurements,
                               [](const Measurement& m) { return m.status == Status::ok; });
}

Request as_health_check(const Request& request, const CompiledConfiguration& configuration) {
    return {Request::Mode::verify, request.constants, {configuration},
            request.expected_from, request.verifier,  request.support};
}

}  // namespace

FaultHandler::FaultHandler(const Job& job, const DeviceInfo& device, DeviceLink& link)
    : job_(job), device_(device), link_(link) {}

Measurement FaultHandler::blame(const Fault& fault, const Request& request) const {
    // Filling buffers of a fixed size is the same work for every configuration.
    const bool is_common_work = fault.step.activity == Step::Activity::preparing && !sizes_vary(job_);
    if (fault.is_the_machines || (was_killed(fault) && is_common_work)) throw SickDevice(fault.message);
    switch (fault.step.activity) {
        case Step::Activity::opening:
        case Step::Activity::waiting:
            throw SickDevice(fault.message);
        case Step::Activity::verifier:
            return {Status::wrong_result, "the verifier failed on its outputs: " + fault.message};
        case Step::Activity::computing_expected:
            break;
        default:
            return {fault.status, fault.message};
    }
    if (job_.verify.reference &&
        is_host_code(source_of(job_, Role::reference, device_.model.backend).language)) {
        fail_at(job_.verify.reference->stages.front().function.origin,
                "the reference failed: " + fault.message);
    }
    if (job_.verify.reference) return {fault.status, "the reference failed: " + fault.message};
    const bool is_baseline = request.expected_from && request.expected_from->values ==
                                                          request.configurations[fault.step.position].values;
    return {fault.status, (is_baseline ? "" : "the baseline failed: ") + fault.message};
}

void FaultHandler::require_storage() const {
    const Source* source = job_.kernel.source_for(device_.model.backend);
    if (source == nullptr) return;
    if (const auto fault = storage_fault(traits_of(source->language))) throw SickDevice(*fault);
}

Outcome FaultHandler::isolate_faults(Request request) {
    Outcome whole{std::vector<Measurement>(request.configurations.size())};
    std::vector<std::size_t> remaining(request.configurations.size());
    std::iota(remaining.begin(), remaining.end(), std::size_t{0});
    std::vector<int> retries(remaining.size());
    bool reopened = false;
    while (!remaining.empty()) {
        request.may_experiment &= !has_experiment_failed_;
        DeviceAnswer answer = link_.evaluate(request);
        if (auto* outcome = std::get_if<Outcome>(&answer)) {
            for (std::size_t k = 0; k < remaining.size(); ++k)
                whole.measurements[remaining[k]] = std::move(outcome->measurements[k]);
            whole.outputs = std::move(outcome->outputs);
            break;
        }
        const Fault& fault = std::get<Fault>(answer);
        // A process that died between two requests uses up nobody's second chance.
        if (fault.step.activity <= Step::Activity::waiting && !std::exchange(reopened, true)) continue;
        if (fault.step.activity == Step::Activity::experimenting) {
            has_experiment_failed_ = true;
            continue;
        }
        const std::size_t suspect = remaining.at(fault.step.position);
        // The crash may be a late effect of the configuration before, and a kill that of another program.
        if (fault.status == Status::crash && retries[suspect] < (was_killed(fault) ? 3 : 1)) {
            std::this_thread::sleep_for(std::chrono::milliseconds(200) * retries[suspect]++);
            continue;
        }
        whole.measurements[suspect] = blame(fault, request);
        remaining.erase(remaining.begin() + fault.step.position);
        request.configurations.erase(request.configurations.begin() + fault.step.position);
    }
    for (const Measurement& measurement : whole.measurements) {
        if (lacks_a_library(measurement))
            throw SickDevice(measurement.message + "; add its folder to LD_LIBRARY_PATH");
    }
    if (!device_.is_gpu && any_with(whole, {Status::crash, Status::launch_error})) require_storage();
    // On a CPU, a stray write may have gone past the guard zone into anything.
    if (!device_.is_gpu && any_with(whole, {Status::out_of_bounds})) link_.restart();
    return whole;
}

void FaultHandler::remember_health_check(std::uint32_t campaign, const Request& request,
                                         const Outcome& outcome) {
    if (request.mode != Request::Mode::time || !all_ran_well(outcome) ||
        outcome.measurements.front().estimate)
        return;
    std::vector<Request>& known = health_checks_[campaign];
    known.resize(std::min<std::size_t>(known.size(), 1));
    known.push_back(as_health_check(request, request.configurations.front()));
}

std::vector<Request> FaultHandler::health_checks_for(
    std::uint32_t campaign, const Request& request, const Outcome& outcome,
    const std::optional<CompiledConfiguration>& known_good) const {
    if (const auto own = health_checks_.find(campaign); own != health_checks_.end()) {
        // One that has just failed may be right only sometimes, so another is the better witness.
        std::vector<Request> others = own->second;
        std::erase_if(others, [&](const Request& check) {
            return std::ranges::count(request.configurations, check.configurations.front().values,
                                      &CompiledConfiguration::values) > 0;
        });
        return others.empty() ? own->second : others;
    }
    if (known_good) return {as_health_check(request, *known_good)};
    // Another problem's check costs an upload, which only a lost process is worth.
    if (!health_checks_.empty() && any_with(outcome, {Status::crash, Status::timeout}))
        return health_checks_.begin()->second;
    return {};
}

bool FaultHandler::is_worth_a_check(const Outcome& outcome) {
    const auto right = std::ranges::find(outcome.measurements, Status::ok, &Measurement::status);
    if (right != outcome.measurements.end()) {
        if (!right->samples_ms.empty())
            latest_run_ms_ = right->phases.benchmark_ms / static_cast<float>(right->samples_ms.size());
        unchecked_failures_ = 0;
        return false;
    }
    constexpr float long_run_ms = 1000;
    constexpr int failures_in_a_row = 3;
    if (job_.application && latest_run_ms_ > long_run_ms && ++unchecked_failures_ < failures_in_a_row)
        return false;
    unchecked_failures_ = 0;
    return true;
}

NamedValues FaultHandler::assess(const Request& request, const Outcome& outcome) {
    for (std::size_t k = 0; k < outcome.measurements.size(); ++k) {
        const Measurement& measurement = outcome.measurements[k];
        // A baseline that fails is replaced, and its outputs with it.
        const bool was_compared = measurement.status == Status::wrong_result &&
                                  !verifies_against_baseline(job_, device_.model.backend);
        if ((measurement.status != Status::ok && !was_compared) || measurement.estimate) continue;
        Request assessment = as_health_check(request, request.configurations[k]);
        assessment.mode = Request::Mode::assess;
        assessment.verifier_seconds = 1 + 5e-3 * measurement.phases.verify_ms;
        DeviceAnswer answer = link_.evaluate(assessment);
        // A verifier may crash or hang on outputs that make no sense, which is a way to refuse them.
        if (std::holds_alternative<Fault>(answer)) {
            assessment.verifier.reset();
            assessment.verifier_seconds = 0;
            answer = link_.evaluate(assessment);
        }
        if (auto* assessed = std::get_if<Outcome>(&answer)) return std::move(assessed->notes);
    }
    return {};
}

Outcome FaultHandler::evaluate(std::uint32_t campaign, const Request& request,
                               const std::optional<CompiledConfiguration>& known_good) {
    // A winner must not pass on what other configurations left on the heap. GPU kernels have poison instead.
    const Source* source = job_.kernel.source_for(device_.model.backend);
    const bool shares_the_heap = !device_.is_gpu || (source != nullptr && is_host_code(source->language));
    // Each run of an application has a heap of its own, and the audit counts the runs that the process saw.
    if (request.mode == Request::Mode::audit && shares_the_heap && !job_.application) link_.restart();
    Outcome outcome = evaluate_on_sound_device(campaign, request, known_good);
    if (request.wants_notes) outcome.notes = assess(request, outcome);
    return outcome;
}

Outcome FaultHandler::evaluate_on_sound_device(std::uint32_t campaign, const Request& request,
                                               const std::optional<CompiledConfiguration>& known_good) {
    Outcome outcome = isolate_faults(request);
    remember_health_check(campaign, request, outcome);
    if (!is_worth_a_check(outcome)) return outcome;
    const std::vector<Request> health_checks = health_checks_for(campaign, request, outcome, known_good);
    if (health_checks.empty() || all_ran_well(isolate_faults(health_checks.front()))) return outcome;

    std::string complaint;
    for (const Request& check : health_checks) {
        link_.restart();
        const Outcome checked = isolate_faults(check);
        // The device is well, so the old process was damaged: the configurations get a fair try.
        if (all_ran_well(checked)) {
            outcome = isolate_faults(request);
            link_.restart();
            return outcome;
        }
        const Measurement& failure = checked.measurements.front();
        complaint = fmt::format("{}, which ran well before, now gives {}: {}",
                                to_text(check.configurations.front().values), name_of(failure.status),
                                failure.message);
    }
    throw SickDevice(complaint);
}

}  // namespace tutti::detail
