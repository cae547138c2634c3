#include "worker/task_board.h"

#include <algorithm>
#include <chrono>
#include <cmath>

#include "program/baseline.h"
#include "worker/helper_programs.h"
#include "worker/interrupted.h"

namespace tutti::detail {

TaskBoard::TaskBoard(const Job& job, const std::vector<DeviceInfo>& devices, ProgramSupplier& supplier)
    : job_(job), supplier_(supplier) {
    for (const DeviceInfo& device : devices)
        queues_.push_back({device, needs_support_program(job, device) ? new_handle() : nullptr});
    for (const DeviceQueue& queue : queues_) {
        if (queue.support) supplier_.order_support(queue.device, queue.support);
    }
}

ProgramHandle TaskBoard::new_handle() {
    return std::make_shared<PendingProgram>([this] {
        // Under the lock, or a device's thread could miss it between looking and going to sleep.
        const std::lock_guard lock(mutex_);
        changed_.notify_all();
    });
}

ProgramHandle TaskBoard::order(const Task& task, Role role, const Point& point, bool urgent) {
    ProgramHandle pending = new_handle();
    supplier_.order(
        role, {"", queues_[task.device].device.toolchain, task.campaign, point, task.other_constants, urgent},
        pending);
    return pending;
}

void TaskBoard::post(const OpenCampaign& campaign) {
    const std::lock_guard lock(mutex_);
    campaigns_[campaign.campaign].constants = campaign.constants;
    supplier_.open(campaign);
}

void TaskBoard::post(const SetBaseline& baseline) {
    const std::lock_guard lock(mutex_);
    campaigns_.at(baseline.campaign).baseline = baseline;
    changed_.notify_all();
}

void TaskBoard::post(const SetBest& best) {
    const std::lock_guard lock(mutex_);
    campaigns_.at(best.campaign).best_ms[best.device] = best.time_ms;
}

void TaskBoard::offer_best(const SetBest& time) {
    const std::lock_guard lock(mutex_);
    double& best = campaigns_.at(time.campaign).best_ms.try_emplace(time.device, HUGE_VAL).first->second;
    best = std::min(best, time.time_ms);
}

void TaskBoard::post(const Lease& lease) {
    const std::lock_guard lock(mutex_);
    for (const Task& task : lease.tasks) {
        DeviceQueue& queue = queues_.at(task.device);
        if (queue.abandoned) continue;
        LeasedTask& leased = queue.tasks.emplace_back(LeasedTask{task});
        const Point& baseline = campaigns_.at(task.campaign).baseline.point;
        for (const Point& point : task.points) {
            const bool urgent = task.kind != Task::Kind::trial || point == baseline;
            leased.programs.push_back(order(task, Role::kernel, point, urgent));
            if (job_.verify.reference_follows_trial)
                leased.references.push_back(order(task, Role::reference, point, urgent));
        }
        // Starts on the reference and the verifier now, beside the first kernels.
        if (&task == &lease.tasks.front()) assemble(leased);
    }
    changed_.notify_all();
}

void TaskBoard::post(const Revoke& revoke) {
    const std::set<TaskId> revoked(revoke.tasks.begin(), revoke.tasks.end());
    const std::lock_guard lock(mutex_);
    for (DeviceQueue& queue : queues_)
        queue.tasks.remove_if([&](const LeasedTask& leased) { return revoked.contains(leased.task.id); });
}

void TaskBoard::post(const Proceed& proceed) {
    const std::lock_guard lock(mutex_);
    may_proceed_.insert(proceed.id);
    changed_.notify_all();
}

ReadyTask::Stored TaskBoard::helper(const Task& task, Role role, const Point& point) {
    ProgramHandle& pending =
        campaigns_.at(task.campaign).helpers[{role, point, to_text(task.other_constants)}];
    if (!pending) pending = order(task, role, point, true);
    return pending->get();
}

ReadyTask TaskBoard::without_programs(const Task& task) {
    ReadyTask ready{task, campaigns_.at(task.campaign).constants};
    for (const auto& [name, value] : task.other_constants) set_value(ready.constants, name, value);
    if (const ProgramHandle& support = queues_[task.device].support) ready.support = support->get();
    return ready;
}

std::optional<ReadyTask> TaskBoard::assemble(const LeasedTask& leased) {
    const Task& task = leased.task;
    const DeviceQueue& queue = queues_[task.device];
    const OpenedCampaign& campaign = campaigns_.at(task.campaign);
    ReadyTask ready = without_programs(task);
    const auto best = campaign.best_ms.find(task.device);
    ready.best_ms =
        best != campaign.best_ms.end() && task.kind == Task::Kind::trial ? best->second : HUGE_VAL;
    ready.baseline = campaign.baseline.point;
    if (job_.verify.verifier) ready.verifier = helper(task, Role::verifier, {});

    // Until a baseline has run well there is nothing to compare with, so only the candidate may run.
    const bool needs_baseline = verifies_against_baseline(job_, queue.device.model.backend);
    if (needs_baseline && !campaign.baseline.confirmed && task.points.front() != campaign.baseline.point)
        return std::nullopt;
    if (computes_expected(job_))
        ready.expected_from =
            helper(task, role_computing_expected(job_), needs_baseline ? ready.baseline : Point());
    if (campaign.baseline.confirmed && task.other_constants.empty() && !job_.verify.reference_follows_trial)
        ready.known_good = helper(task, Role::kernel, ready.baseline);

    if (queue.support && !ready.support) return std::nullopt;
    if (job_.verify.verifier && !ready.verifier) return std::nullopt;
    if (computes_expected(job_) && !ready.expected_from) return std::nullopt;
    for (const ProgramHandle& pending : leased.programs) ready.programs.push_back(pending->get());
    for (const ProgramHandle& pending : leased.references) {
        if (!ready.references.emplace_back(pending->get())) return std::nullopt;
    }
    return ready;
}

std::optional<ReadyTask> TaskBoard::pick(DeviceQueue& queue) {
    // The coordinator waits for all that is not a trial. Another campaign costs an upload, so its trials come
    // last.
    const auto place_in_line = [&](const Task& task) {
        return task.kind != Task::Kind::trial ? 0 : task.campaign == queue.campaign_on_device ? 1 : 2;
    };
    for (const int place : {0, 1, 2}) {
        for (auto leased = queue.tasks.begin(); leased != queue.tasks.end(); ++leased) {
            if (place_in_line(leased->task) != place ||
                !std::ranges::all_of(leased->programs, &PendingProgram::has_arrived))
                continue;
            if (std::optional<ReadyTask> ready = assemble(*leased)) {
                queue.campaign_on_device = leased->task.campaign;
                queue.tasks.erase(leased);
                return ready;
            }
        }
    }
    return std::nullopt;
}

std::optional<ReadyTask> TaskBoard::try_take(std::uint32_t device) {
    const std::lock_guard lock(mutex_);
    return pick(queues_.at(device));
}

ReadyTask TaskBoard::take(std::uint32_t device, const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    std::optional<ReadyTask> ready;
    changed_.wait(lock, stop, [&] { return (ready = pick(queues_[device])).has_value(); });
    if (!ready || stop.stop_requested()) throw Interrupted();
    return std::move(*ready);
}

ReadyTask TaskBoard::await_helpers(std::uint32_t device, const std::stop_token& stop) {
    const DeviceQueue& queue = queues_[device];
    const bool has_host_reference =
        computes_expected(job_) && !verifies_against_baseline(job_, queue.device.model.backend);
    std::unique_lock lock(mutex_);
    ReadyTask ready;
    const auto have_arrived = [&] {
        if (queue.tasks.empty()) return false;
        ready = without_programs(queue.tasks.front().task);
        if (has_host_reference) ready.expected_from = helper(ready.task, Role::reference, {});
        return (!queue.support || ready.support) && (!has_host_reference || ready.expected_from);
    };
    if (!changed_.wait(lock, stop, have_arrived) || stop.stop_requested()) throw Interrupted();
    return ready;
}

std::optional<ReadyTask> TaskBoard::peek(std::uint32_t device, std::uint32_t campaign,
                                         const std::set<TaskId>& shown, const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    std::optional<ReadyTask> ready;
    changed_.wait_for(lock, stop, std::chrono::milliseconds(5), [&] {
        for (const LeasedTask& leased : queues_[device].tasks) {
            const Task& task = leased.task;
            if (task.kind != Task::Kind::trial || task.campaign != campaign || shown.contains(task.id) ||
                !leased.programs.front()->has_arrived())
                continue;
            ready = without_programs(task);
            ready->programs = {leased.programs.front()->get()};
            return true;
        }
        return false;
    });
    if (stop.stop_requested()) throw Interrupted();
    return ready;
}

void TaskBoard::await_proceed(TaskId task, const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    if (!changed_.wait(lock, stop, [&] { return may_proceed_.erase(task) > 0; })) throw Interrupted();
}

void TaskBoard::abandon(std::uint32_t device) {
    const std::lock_guard lock(mutex_);
    queues_[device].abandoned = true;
    queues_[device].tasks.clear();
}

}  // namespace tutti::detail
