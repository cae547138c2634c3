#pragma once

#include <functional>
#include <map>
#include <set>
#include <unordered_map>

#include "coordinator/ranks/announcer.h"
#include "coordinator/ranks/fleet.h"
#include "protocol/transport.h"

namespace tutti::detail {

/// A task, with what the coordinator must remember until it is answered.
struct LeasedTask {
    Task task;
    Index index = 0;  ///< The configuration of a trial, a check or an audit.
    DeviceIndex device = 0;
    bool is_previewed = false;

    bool is_trial() const { return task.kind == Task::Kind::trial; }
    bool is_trial_of(const CampaignRun& campaign) const {
        return is_trial() && task.campaign == campaign.id();
    }
    bool is_drift_probe() const { return task.kind == Task::Kind::retime; }
};

/// Which device holds which task. A revoked trial may still be answered, and the first answer counts.
class Leases {
public:
    using Filter = std::function<bool(const LeasedTask&)>;

    Leases(Transport& transport, Announcer& announcer, const Fleet& fleet);

    /// Fills in the tasks' ids, campaign and device, and sends them.
    void grant(DeviceIndex device, const CampaignRun& campaign, std::vector<LeasedTask> tasks);
    /// Takes an answer; nothing for a duplicate. Revokes any other copy of the same trial.
    std::optional<LeasedTask> settle(TaskId id);
    /// Revokes up to `limit` of the device's tasks that match, the newest first.
    std::vector<LeasedTask> revoke(DeviceIndex device, const Filter& matches, std::size_t limit = SIZE_MAX);
    std::vector<LeasedTask> revoke_all(DeviceIndex device);
    /// Revokes all of the campaign's tasks, and ignores late answers to them.
    void forget_campaign(std::uint32_t campaign);

    /// The strategy has learned from this held trial already.
    void mark_previewed(TaskId id);

    /// Null unless it is held now.
    const LeasedTask* find(TaskId id) const;
    /// Null if the device holds none.
    const LeasedTask* newest_trial(DeviceIndex device) const;
    std::size_t trials_on(DeviceIndex device) const { return held_[device].trials; }
    std::size_t previewed_on(DeviceIndex device) const { return held_[device].previewed; }
    bool is_idle(DeviceIndex device) const { return held_[device].tasks.empty(); }

private:
    struct DeviceTasks {
        std::set<TaskId> tasks;
        std::size_t trials = 0;
        std::size_t previewed = 0;
    };
    /// False if the task was no longer held.
    bool release(const LeasedTask& leased);
    void revoke_copies(const LeasedTask& answered);

    Transport& transport_;
    Announcer& announcer_;
    const Fleet& fleet_;
    TaskId last_id_ = 0;
    std::vector<DeviceTasks> held_;
    /// The tasks that are held, and revoked trials, which may have started before the word came.
    std::unordered_map<TaskId, LeasedTask> answerable_;
    /// Every task under which a campaign's configuration has been leased.
    std::multimap<std::pair<std::uint32_t, Index>, TaskId> copies_;
};

}  // namespace tutti::detail
