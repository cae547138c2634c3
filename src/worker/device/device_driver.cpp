#include "worker/device/device_driver.h"

#include <algorithm>
#include <set>

#include "program/baseline.h"
#include "worker/device/audited_program.h"
#include "worker/device/fault_handler.h"
#include "worker/device/head_start.h"
#include "worker/device/profiler.h"
#include "worker/device/sanitizer.h"
#include "worker/helper_programs.h"

namespace tutti::detail {
namespace {

Request::Mode mode_for(Task::Kind kind) {
    if (kind == Task::Kind::check) return Request::Mode::check;
    if (kind == Task::Kind::audit) return Request::Mode::audit;
    return kind == Task::Kind::final ? Request::Mode::interleave : Request::Mode::time;
}

void add_helper_programs(Request& request, const Job& job, const ReadyTask& ready) {
    if (ready.expected_from) {
        const NamedValues baseline =
            ready.baseline.empty() ? NamedValues() : values_at(job.parameters, ready.baseline);
        request.expected_from = {baseline,
                                 require_compiled(ready.expected_from->binary, job,
                                                  job.verify.reference ? "the reference" : "the baseline")};
    }
    if (ready.verifier) request.verifier = require_compiled(ready.verifier->binary, job, "the verifier");
    if (ready.support) request.support = require_compiled(ready.support->binary, job, "tutti's own kernel");
}

/// Time that no phase explains went into starting processes and checking the device's health.
void charge_overhead(Measurement& measurement, double seconds) {
    Phases& phases = measurement.phases;
    phases.setup_ms =
        std::max(phases.setup_ms, static_cast<float>(seconds * 1e3) - phases.verify_ms - phases.benchmark_ms);
}

/// Only configurations that were right get these tasks, so a failure shows that they are not always right.
void mark_relapse(Task::Kind kind, Measurement& measurement) {
    const Status status = measurement.status;
    const bool is_wrong = status == Status::wrong_result || status == Status::out_of_bounds;
    if ((kind == Task::Kind::retime || kind == Task::Kind::final) && is_wrong)
        mark_sometimes_wrong(measurement);
    if (kind != Task::Kind::audit || !(is_wrong || status == Status::crash || status == Status::timeout))
        return;
    mark_sometimes_wrong(measurement);
    if (measurement.message.starts_with("wrong on launch")) return;
    measurement.message.insert(0, is_wrong ? "wrong on launch 1 of the audit, after being right: "
                                           : "failed in the audit, after being right: ");
}

Outcome run_sanitizer(const Job& job, const DeviceInfo& device, const ReadyTask& ready,
                      const std::stop_token& stop) {
    const Binary& binary = ready.programs[0]->binary;
    if (binary.status != Status::ok) return {.measurements = {{binary.status, binary.message}}};
    const Request request{.constants = ready.constants,
                          .configurations = {{values_at(job.parameters, ready.task.points[0]), binary}}};
    return {.measurements = {sanitize(job, device, request, stop)}};
}

Outcome run_ready_task(const Job& job, const ReadyTask& ready, bool wants_notes, FaultHandler& handler,
                       DeviceProcess& process, Profiler& profiler) {
    const Task& task = ready.task;
    std::vector<Measurement> measurements(task.points.size());
    Request request{.mode = mode_for(task.kind),
                    .constants = ready.constants,
                    .best_ms = ready.best_ms,
                    .may_experiment = true,
                    .may_estimate = screens_losers(job) && task.kind == Task::Kind::trial &&
                                    task.points.front() != ready.baseline,
                    .wants_notes = wants_notes};
    NamedValues notes;
    std::vector<std::size_t> compiled;
    for (std::size_t k = 0; k < measurements.size(); ++k) {
        const Binary& binary = ready.programs[k]->binary;
        measurements[k] = {binary.status, binary.status == Status::ok ? "" : binary.message};
        if (binary.status != Status::ok) continue;
        compiled.push_back(k);
        request.configurations.push_back({values_at(job.parameters, task.points[k]), binary});
        if (!ready.references.empty()) request.configurations.back().reference = ready.references[k]->binary;
    }
    if (!compiled.empty()) {
        add_helper_programs(request, job, ready);
        std::optional<CompiledConfiguration> known_good;
        if (ready.known_good && ready.known_good->binary.status == Status::ok) {
            known_good = {values_at(job.parameters, ready.baseline), ready.known_good->binary};
        }
        if (task.kind == Task::Kind::final) profiler.prepare_peaks();
        const double start = steady_seconds() - process.seconds_waited();
        Outcome outcome = handler.evaluate(task.campaign, request, known_good);
        const NamedValues baseline = known_good ? known_good->values : NamedValues();
        notes = std::move(outcome.notes);
        for (auto& note : profiler.add_profiles(request, baseline, outcome.measurements))
            notes.push_back(std::move(note));
        if (compiled.size() == 1)
            charge_overhead(outcome.measurements[0], steady_seconds() - process.seconds_waited() - start);
        for (std::size_t k = 0; k < compiled.size(); ++k) {
            mark_relapse(task.kind, outcome.measurements[k]);
            measurements[compiled[k]] = std::move(outcome.measurements[k]);
        }
    }
    for (Measurement& measurement : measurements) measurement.program = ProgramOrigin::shared;
    if (task.kind == Task::Kind::trial) ready.programs[0]->charge(measurements[0]);
    return {.measurements = std::move(measurements), .notes = std::move(notes)};
}

}  // namespace

void drive_device(const Job& job, const SealedJob& sealed_job, const Assign& assignment, std::uint32_t device,
                  TaskBoard& board, const ProgramMaker& maker, Outbox& outbox, const std::stop_token& stop) {
    require_sanitizer(job, assignment.devices[device]);
    DeviceProcess process(job, sealed_job, assignment.devices[device], stop);
    FaultHandler handler(job, assignment.devices[device], process);
    Profiler profiler(job, assignment.devices[device], process, stop);
    std::set<std::uint32_t> assessed_campaigns;
    try {
        // After a death of the whole job, nothing may run unannounced.
        if (!assignment.announce_starts)
            take_head_start(job, assignment.devices[device], device, board, process, outbox, stop);
        while (true) {
            const ReadyTask ready = board.take(device, stop);
            if (assignment.announce_starts && ready.task.kind == Task::Kind::trial) {
                outbox.to_coordinator(Starting{ready.task.id});
                board.await_proceed(ready.task.id, stop);
            }
            const std::uint32_t campaign = ready.task.campaign;
            const bool wants_notes =
                ready.task.other_constants.empty() && !assessed_campaigns.contains(campaign);
            Outcome outcome = ready.task.kind == Task::Kind::sanitize
                                  ? run_sanitizer(job, assignment.devices[device], ready, stop)
                                  : run_ready_task(job, ready, wants_notes, handler, process, profiler);
            if (!outcome.notes.empty()) {
                assessed_campaigns.insert(campaign);
                outbox.to_coordinator(CampaignNotes{campaign, std::move(outcome.notes)});
            }
            std::vector<Measurement>& measurements = outcome.measurements;
            if (time_is_only_objective(job) && ready.task.kind == Task::Kind::trial &&
                measurements[0].status == Status::ok) {
                board.offer_best({ready.task.campaign, device, measurements[0].time_ms});
            }
            send_audited_program(job, assignment.devices[device], ready, measurements[0], maker, outbox);
            outbox.to_coordinator(TaskDone{ready.task.id, std::move(measurements)});
        }
    } catch (const SickDevice& sickness) {
        board.abandon(device);
        outbox.to_coordinator(DeviceLost{device, sickness.what()});
    }
}

}  // namespace tutti::detail
