#include "worker/fault_handler.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

namespace tutti {
namespace {

bool any_with(const Outcome& outcome, std::initializer_list<Status> statuses) {
    return std::ranges::find_first_of(outcome.measurements, statuses, {}, &Measurement::status) !=
           outcome.measurements.end();
}

bool all_ran_well(const Outcome& outcome) {
    return std::ranges::all_of(outcome.measurements,
                               [](const Measurement& m) { return m.status == Status::ok; });
}

Request as_witness(const Request& request, const Contender& contender) {
    return {Request::Mode::verify, request.constants, {contender},
            request.oracle,        request.verifier,  request.support};
}

}  // namespace

FaultHandler::FaultHandler(const Job& job, const DeviceInfo& device, DeviceLink& link)
    : job_(job), device_(device), link_(link) {}

Measurement FaultHandler::blame(const Fault& fault, const Request& request) const {
    switch (fault.step.activity) {
        case Step::Activity::opening:
        case Step::Activity::waiting:
            throw SickDevice(fault.message);
        case Step::Activity::verifier:
            return {Status::wrong_result, "the verifier failed on its outputs: " + fault.message};
        case Step::Activity::oracle:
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
    const bool is_baseline = request.oracle && request.oracle->configuration ==
                                                   request.contenders[fault.step.contender].configuration;
    return {fault.status, (is_baseline ? "" : "the baseline failed: ") + fault.message};
}

Outcome FaultHandler::isolate_faults(Request request) {
    Outcome whole{std::vector<Measurement>(request.contenders.size())};
    std::vector<std::size_t> remaining(request.contenders.size());
    std::iota(remaining.begin(), remaining.end(), std::size_t{0});
    std::vector<bool> retried(remaining.size());
    bool reopened = false;
    while (!remaining.empty()) {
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
        const std::size_t suspect = remaining.at(fault.step.contender);
        // The crash may be a late effect of the configuration before.
        if (fault.status == Status::crash && !retried[suspect]) {
            retried[suspect] = true;
            continue;
        }
        whole.measurements[suspect] = blame(fault, request);
        remaining.erase(remaining.begin() + fault.step.contender);
        request.contenders.erase(request.contenders.begin() + fault.step.contender);
    }
    // On a CPU, a stray write may have gone past the guard zone into anything.
    if (!device_.is_gpu && any_with(whole, {Status::out_of_bounds})) link_.restart();
    return whole;
}

void FaultHandler::remember_witness(std::uint32_t campaign, const Request& request, const Outcome& outcome) {
    if (request.mode != Request::Mode::time || !all_ran_well(outcome)) return;
    std::vector<Request>& known = witnesses_[campaign];
    known.resize(std::min<std::size_t>(known.size(), 1));
    known.push_back(as_witness(request, request.contenders.front()));
}

std::vector<Request> FaultHandler::witnesses_for(std::uint32_t campaign, const Request& request,
                                                 const Outcome& outcome,
                                                 const std::optional<Contender>& proven) const {
    if (const auto own = witnesses_.find(campaign); own != witnesses_.end()) return own->second;
    if (proven) return {as_witness(request, *proven)};
    // Another problem's witness costs an upload, which only a lost process is worth.
    if (!witnesses_.empty() && any_with(outcome, {Status::crash, Status::timeout}))
        return witnesses_.begin()->second;
    return {};
}

Outcome FaultHandler::evaluate(std::uint32_t campaign, const Request& request,
                               const std::optional<Contender>& proven) {
    Outcome outcome = isolate_faults(request);
    remember_witness(campaign, request, outcome);
    if (std::ranges::any_of(outcome.measurements,
                            [](const Measurement& m) { return m.status == Status::ok; }))
        return outcome;
    const std::vector<Request> witnesses = witnesses_for(campaign, request, outcome, proven);
    if (witnesses.empty() || all_ran_well(isolate_faults(witnesses.front()))) return outcome;

    std::string complaint;
    for (const Request& witness : witnesses) {
        link_.restart();
        const Outcome check = isolate_faults(witness);
        // The device is well, so the old process was damaged: the contenders get a fair try.
        if (all_ran_well(check)) {
            outcome = isolate_faults(request);
            link_.restart();
            return outcome;
        }
        const Measurement& failure = check.measurements.front();
        complaint = fmt::format("{}, which ran well before, now gives {}: {}",
                                to_text(witness.contenders.front().configuration), name_of(failure.status),
                                failure.message);
    }
    throw SickDevice(complaint);
}

}  // namespace tutti
