#include "worker/task_board.h"

#include <algorithm>
#include <cmath>

#include "worker/helper_programs.h"
#include "worker/interrupted.h"

namespace tutti {
namespace {

bool has_arrived(const TicketHandle& ticket) { return !ticket || ticket->ready; }

}  // namespace

TaskBoard::TaskBoard(std::shared_ptr<const Job> job, Rank rank, const Assign& assignment, Outbox& outbox)
    : job_(std::move(job)), shelf_(job_, rank, assignment.compile_slots, outbox, [this] {
          const std::lock_guard lock(mutex_);
          changed_.notify_all();
      }) {
    for (const DeviceInfo& device : assignment.devices) {
        lanes_.push_back(
            {device, needs_support_program(*job_, device) ? shelf_.order_support(device) : nullptr});
    }
}

void TaskBoard::post(const OpenCampaign& campaign) {
    const std::lock_guard lock(mutex_);
    campaigns_[campaign.campaign].constants = campaign.constants;
    shelf_.open(campaign);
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
        Lane& lane = lanes_.at(task.device);
        if (lane.abandoned) continue;
        Leased& leased = lane.tasks.emplace_back(Leased{task});
        const Point& baseline = campaigns_.at(task.campaign).baseline.point;
        for (const Point& point : task.points) {
            const bool urgent = task.kind != Task::Kind::trial || point == baseline;
            leased.programs.push_back(shelf_.order(Role::kernel, {"", lane.device.toolchain, task.campaign,
                                                                  point, task.other_constants, urgent}));
        }
        // Starts on the reference and the verifier now, beside the first kernels.
        if (&task == &lease.tasks.front()) assemble(leased);
    }
    changed_.notify_all();
}

void TaskBoard::post(const Revoke& revoke) {
    const std::set<TaskId> revoked(revoke.tasks.begin(), revoke.tasks.end());
    const std::lock_guard lock(mutex_);
    for (Lane& lane : lanes_)
        lane.tasks.remove_if([&](const Leased& leased) { return revoked.contains(leased.task.id); });
}

void TaskBoard::post(const Proceed& proceed) {
    const std::lock_guard lock(mutex_);
    may_proceed_.insert(proceed.id);
    changed_.notify_all();
}

TicketHandle TaskBoard::helper(const Task& task, Role role, const Point& point) {
    TicketHandle& ticket = campaigns_.at(task.campaign).helpers[{role, point, to_text(task.other_constants)}];
    if (!ticket)
        ticket = shelf_.order(role, {"", lanes_[task.device].device.toolchain, task.campaign, point,
                                     task.other_constants, true});
    return ticket;
}

std::optional<ReadyTask> TaskBoard::assemble(const Leased& leased) {
    const Task& task = leased.task;
    const Lane& lane = lanes_[task.device];
    const OpenedCampaign& campaign = campaigns_.at(task.campaign);
    ReadyTask ready{task, campaign.constants, leased.programs};
    for (const auto& [name, value] : task.other_constants) set_value(ready.constants, name, value);
    const auto best = campaign.best_ms.find(task.device);
    ready.best_ms =
        best != campaign.best_ms.end() && task.kind == Task::Kind::trial ? best->second : HUGE_VAL;
    ready.baseline = campaign.baseline.point;
    ready.support = lane.support;
    if (job_->verify.verifier) ready.verifier = helper(task, Role::verifier, {});

    const bool follows = follows_baseline(*job_, lane.device.model.backend);
    if (follows && !campaign.baseline.confirmed && task.points.front() != campaign.baseline.point)
        return std::nullopt;
    if (has_oracle(*job_))
        ready.oracle = helper(task, oracle_role(*job_), follows ? ready.baseline : Point());
    if (campaign.baseline.confirmed && task.other_constants.empty())
        ready.proven = helper(task, Role::kernel, ready.baseline);
    if (!has_arrived(ready.proven)) ready.proven = nullptr;
    if (!has_arrived(ready.oracle) || !has_arrived(ready.verifier) || !has_arrived(ready.support))
        return std::nullopt;
    return ready;
}

std::optional<ReadyTask> TaskBoard::pick(Lane& lane) {
    // Another campaign costs an upload, so its trials come last.
    const auto place_in_line = [&](const Task& task) {
        return task.kind != Task::Kind::trial ? 0 : task.campaign == lane.campaign_in_hand ? 1 : 2;
    };
    for (const int place : {0, 1, 2}) {
        for (auto leased = lane.tasks.begin(); leased != lane.tasks.end(); ++leased) {
            if (place_in_line(leased->task) != place || !std::ranges::all_of(leased->programs, has_arrived))
                continue;
            if (std::optional<ReadyTask> ready = assemble(*leased)) {
                lane.campaign_in_hand = leased->task.campaign;
                lane.tasks.erase(leased);
                return ready;
            }
        }
    }
    return std::nullopt;
}

ReadyTask TaskBoard::take(std::uint32_t device, const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    std::optional<ReadyTask> ready;
    changed_.wait(lock, stop, [&] { return (ready = pick(lanes_[device])).has_value(); });
    if (!ready || stop.stop_requested()) throw Interrupted();
    return std::move(*ready);
}

void TaskBoard::await_proceed(TaskId task, const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    if (!changed_.wait(lock, stop, [&] { return may_proceed_.erase(task) > 0; })) throw Interrupted();
}

void TaskBoard::abandon(std::uint32_t device) {
    const std::lock_guard lock(mutex_);
    lanes_[device].abandoned = true;
    lanes_[device].tasks.clear();
}

}  // namespace tutti
