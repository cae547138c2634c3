#include "worker/device/device_driver.h"

#include <algorithm>

#include "program/baseline.h"
#include "worker/device/fault_handler.h"
#include "worker/helper_programs.h"

namespace tutti::detail {
namespace {

Request::Mode mode_for(Task::Kind kind) {
    if (kind == Task::Kind::check) return Request::Mode::verify;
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

std::vector<Measurement> run_ready_task(const Job& job, const ReadyTask& ready, FaultHandler& handler,
                                        DeviceProcess& process) {
    const Task& task = ready.task;
    std::vector<Measurement> measurements(task.points.size());
    Request request{.mode = mode_for(task.kind), .constants = ready.constants, .best_ms = ready.best_ms};
    std::vector<std::size_t> compiled;
    for (std::size_t k = 0; k < measurements.size(); ++k) {
        const Binary& binary = ready.programs[k]->binary;
        measurements[k] = {binary.status, binary.status == Status::ok ? "" : binary.message};
        if (binary.status != Status::ok) continue;
        compiled.push_back(k);
        request.configurations.push_back({values_at(job.parameters, task.points[k]), binary});
    }
    if (!compiled.empty()) {
        add_helper_programs(request, job, ready);
        std::optional<CompiledConfiguration> known_good;
        if (ready.known_good && ready.known_good->binary.status == Status::ok) {
            known_good = {values_at(job.parameters, ready.baseline), ready.known_good->binary};
        }
        const double start = steady_seconds() - process.seconds_waited();
        Outcome outcome = handler.evaluate(task.campaign, request, known_good);
        if (compiled.size() == 1)
            charge_overhead(outcome.measurements[0], steady_seconds() - process.seconds_waited() - start);
        for (std::size_t k = 0; k < compiled.size(); ++k)
            measurements[compiled[k]] = std::move(outcome.measurements[k]);
    }
    for (Measurement& measurement : measurements) measurement.program = ProgramOrigin::shared;
    if (task.kind == Task::Kind::trial) ready.programs[0]->charge(measurements[0]);
    return measurements;
}

}  // namespace

void drive_device(const Job& job, const SealedJob& sealed_job, const Assign& assignment, std::uint32_t device,
                  TaskBoard& board, Outbox& outbox, const std::stop_token& stop) {
    DeviceProcess process(job, sealed_job, assignment.devices[device], stop);
    FaultHandler handler(job, assignment.devices[device], process);
    try {
        while (true) {
            const ReadyTask ready = board.take(device, stop);
            if (assignment.announce_starts && ready.task.kind == Task::Kind::trial) {
                outbox.to_coordinator(Starting{ready.task.id});
                board.await_proceed(ready.task.id, stop);
            }
            std::vector<Measurement> measurements = run_ready_task(job, ready, handler, process);
            if (time_is_only_objective(job) && ready.task.kind == Task::Kind::trial &&
                measurements[0].status == Status::ok) {
                board.offer_best({ready.task.campaign, device, measurements[0].time_ms});
            }
            outbox.to_coordinator(TaskDone{ready.task.id, std::move(measurements)});
        }
    } catch (const SickDevice& sickness) {
        board.abandon(device);
        outbox.to_coordinator(DeviceLost{device, sickness.what()});
    }
}

}  // namespace tutti::detail
