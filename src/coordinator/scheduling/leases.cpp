#include "coordinator/scheduling/leases.h"

#include <utility>

namespace tutti::detail {

Leases::Leases(Transport& transport, Announcer& announcer, const Fleet& fleet)
    : transport_(transport), announcer_(announcer), fleet_(fleet), held_(fleet.devices().size()) {}

void Leases::grant(DeviceIndex device, const CampaignRun& campaign, std::vector<LeasedTask> tasks) {
    if (tasks.empty()) return;
    Lease lease;
    for (LeasedTask& leased : tasks) {
        const TaskId id = ++last_id_;
        leased.task.id = id;
        leased.task.campaign = campaign.id();
        leased.task.device = fleet_.device(device).position;
        leased.device = device;
        lease.tasks.push_back(leased.task);
        held_[device].tasks.insert(id);
        if (leased.is_trial()) {
            ++held_[device].trials;
            copies_.emplace(std::pair(campaign.id(), leased.index), id);
        }
        answerable_.emplace(id, std::move(leased));
    }
    announcer_.send(fleet_.device(device).rank, campaign, std::move(lease));
}

bool Leases::release(const LeasedTask& leased) {
    if (held_[leased.device].tasks.erase(leased.task.id) == 0) return false;
    if (leased.is_trial()) --held_[leased.device].trials;
    if (leased.is_previewed) --held_[leased.device].previewed;
    return true;
}

void Leases::mark_previewed(TaskId id) {
    LeasedTask& leased = answerable_.at(id);
    if (!std::exchange(leased.is_previewed, true)) ++held_[leased.device].previewed;
}

std::optional<LeasedTask> Leases::settle(TaskId id) {
    auto node = answerable_.extract(id);
    if (node.empty()) return std::nullopt;
    LeasedTask leased = std::move(node.mapped());
    release(leased);
    if (leased.is_trial()) revoke_copies(leased);
    return leased;
}

void Leases::revoke_copies(const LeasedTask& answered) {
    const auto [first, last] = copies_.equal_range({answered.task.campaign, answered.index});
    for (auto copy = first; copy != last; ++copy) {
        const auto other = answerable_.extract(copy->second);
        if (!other.empty() && release(other.mapped())) {
            transport_.send(fleet_.device(other.mapped().device).rank, Revoke{{other.key()}});
        }
    }
    copies_.erase(first, last);
}

std::vector<LeasedTask> Leases::revoke(DeviceIndex device, const Filter& matches, std::size_t limit) {
    std::vector<LeasedTask> revoked;
    const std::set<TaskId>& tasks = held_[device].tasks;
    for (auto id = tasks.rbegin(); id != tasks.rend() && revoked.size() < limit; ++id) {
        if (matches(answerable_.at(*id))) revoked.push_back(answerable_.at(*id));
    }
    Revoke message;
    for (const LeasedTask& leased : revoked) {
        release(leased);
        if (!leased.is_trial()) answerable_.erase(leased.task.id);
        message.tasks.push_back(leased.task.id);
    }
    if (!revoked.empty()) transport_.send(fleet_.device(device).rank, std::move(message));
    return revoked;
}

std::vector<LeasedTask> Leases::revoke_all(DeviceIndex device) {
    return revoke(device, [](const LeasedTask&) { return true; });
}

void Leases::forget_campaign(std::uint32_t campaign) {
    for (DeviceIndex device = 0; device < held_.size(); ++device) {
        revoke(device, [&](const LeasedTask& leased) { return leased.task.campaign == campaign; });
    }
    std::erase_if(answerable_, [&](const auto& entry) { return entry.second.task.campaign == campaign; });
    copies_.erase(copies_.lower_bound({campaign, 0}), copies_.lower_bound({campaign + 1, 0}));
}

const LeasedTask* Leases::find(TaskId id) const {
    const auto found = answerable_.find(id);
    if (found == answerable_.end()) return nullptr;
    return held_[found->second.device].tasks.contains(id) ? &found->second : nullptr;
}

const LeasedTask* Leases::newest_trial(DeviceIndex device) const {
    const std::set<TaskId>& tasks = held_[device].tasks;
    for (auto id = tasks.rbegin(); id != tasks.rend(); ++id) {
        if (answerable_.at(*id).is_trial()) return &answerable_.at(*id);
    }
    return nullptr;
}

}  // namespace tutti::detail
