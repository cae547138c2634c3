#include "replay/model_worker.h"

#include "coordinator/campaign/campaign_run.h"
#include "program/baseline.h"

namespace tutti::detail {

void ModelWorker::deliver(ToWorker message) {
    std::visit([&](auto& content) { on(content); }, message);
    start_tasks();
}

void ModelWorker::on(Welcome& welcome) {
    job_ = std::move(welcome.job).value_or(Job{});
    machine_ = machine_for_(rank_, job_);
    job_.files.clear();
    outbox_.to_coordinator(machine_.hello);
}

void ModelWorker::on(Assign& assign) {
    for (DeviceInfo& info : assign.devices) devices_.push_back({std::move(info)});
    free_slots_ = assign.compile_slots;
    announces_starts_ = assign.announce_starts;
    if (job_.measure.lease_timeout != never) beat();
}

void ModelWorker::beat() {
    timeline_.after(job_.measure.lease_timeout / 4, [this] {
        outbox_.to_coordinator(Heartbeat{});
        beat();
    });
}

void ModelWorker::on(Lease& lease) {
    for (const Task& task : lease.tasks) {
        Pending& pending = pending_[task.id] = {task};
        for (const Point& point : task.points) {
            const std::string key = machine_.key(campaigns_.at(task.campaign), point);
            if (programs_.contains(key)) continue;
            ++pending.missing;
            awaited_[key].push_back(task.id);
            if (awaited_[key].size() > 1) continue;
            outbox_.to_coordinator(NeedProgram{key, devices_.at(task.device).info.toolchain, task.campaign,
                                               point, task.other_constants, task.kind != Task::Kind::trial});
        }
        if (pending.missing == 0) make_ready(task);
    }
}

void ModelWorker::make_ready(const Task& task) {
    std::deque<TaskId>& ready = devices_.at(task.device).ready;
    ready.insert(task.kind == Task::Kind::retime ? ready.begin() : ready.end(), task.id);
}

void ModelWorker::on(Revoke& revoke) {
    for (const TaskId id : revoke.tasks) pending_.erase(id);
    for (Device& device : devices_)
        std::erase_if(device.ready, [&](TaskId id) { return !pending_.contains(id); });
}

void ModelWorker::on(Delivery& delivery) {
    programs_.insert(delivery.key);
    const auto awaited = awaited_.extract(delivery.key);
    if (awaited.empty()) return;
    for (const TaskId id : awaited.mapped()) {
        const auto pending = pending_.find(id);
        if (pending == pending_.end()) continue;
        pending->second.compile_ms += std::exchange(delivery.binary.compile_ms, 0);
        if (--pending->second.missing == 0) make_ready(pending->second.task);
    }
}

bool ModelWorker::may_run(TaskId id) const {
    const Task& task = pending_.at(id).task;
    if (!verifies_against_baseline(job_, campaigns_.at(task.campaign).model.backend)) return true;
    const auto baseline = baselines_.find(task.campaign);
    return baseline != baselines_.end() &&
           (baseline->second.confirmed || baseline->second.point == task.points.front());
}

void ModelWorker::start_tasks() {
    for (Device& device : devices_) {
        if (device.is_busy) continue;
        const auto next = std::ranges::find_if(device.ready, [&](TaskId id) { return may_run(id); });
        if (next == device.ready.end()) continue;
        Pending pending = std::move(pending_.extract(*next).mapped());
        device.ready.erase(next);
        device.is_busy = true;
        if (announces_starts_ && pending.task.kind == Task::Kind::trial) {
            const TaskId id = pending.task.id;
            announced_[id] = std::move(pending);
            outbox_.to_coordinator(Starting{id});
        } else {
            run(std::move(pending));
        }
    }
}

void ModelWorker::on(Proceed& proceed) {
    if (auto node = announced_.extract(proceed.id)) run(std::move(node.mapped()));
}

void ModelWorker::run(Pending pending) {
    const Task& task = pending.task;
    TaskDone done{task.id};
    double seconds = 0;
    for (const Point& point : task.points) {
        Measurement measurement = machine_.measure(campaigns_.at(task.campaign), task, point);
        measurement.phases.compile_ms = static_cast<float>(std::exchange(pending.compile_ms, 0));
        seconds += device_seconds(measurement);
        done.measurements.push_back(std::move(measurement));
    }
    timeline_.after(seconds / machine_.speed,
                    [this, device = task.device, answer = std::move(done)]() mutable {
                        outbox_.to_coordinator(std::move(answer));
                        devices_[device].is_busy = false;
                        start_tasks();
                    });
}

void ModelWorker::on(Build& build) {
    const NeedProgram& program = build.program;
    if (programs_.contains(program.key)) return answer(build, 0);
    std::vector<Build>& builds = builds_[program.key];
    if (builds.empty()) {
        compile_queue_.insert(program.urgent ? compile_queue_.begin() : compile_queue_.end(), program.key);
    }
    builds.push_back(std::move(build));
    start_compiles();
}

void ModelWorker::start_compiles() {
    for (; free_slots_ > 0 && !compile_queue_.empty(); --free_slots_, compile_queue_.pop_front()) {
        const NeedProgram& program = builds_.at(compile_queue_.front()).front().program;
        const double seconds = machine_.compile_seconds(campaigns_.at(program.campaign), program.point);
        timeline_.after(seconds / machine_.speed, [this, seconds, key = program.key] {
            ++free_slots_;
            programs_.insert(key);
            double compile_ms = seconds * 1000;
            const auto builds = builds_.extract(key);
            for (const Build& build : builds.mapped()) answer(build, std::exchange(compile_ms, 0));
            start_compiles();
        });
    }
}

void ModelWorker::answer(const Build& build, double compile_ms) {
    outbox_.to_worker(build.recipient, Delivery{build.program.key, Binary{.compile_ms = compile_ms}});
    outbox_.to_coordinator(Built{build.program.key, compile_ms});
}

}  // namespace tutti::detail
