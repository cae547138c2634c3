#pragma once

#include <map>
#include <set>
#include <unordered_map>

#include "coordinator/ranks/fleet.h"
#include "protocol/transport.h"

namespace tutti {

/// Which device holds which task. A revoked trial may still be answered, and the first answer counts.
class Leases {
public:
    struct Held {
        Task task;
        Index index = 0;  ///< For a trial.
        SeatId seat = 0;
    };

    Leases(Transport& transport, const Fleet& fleet);

    /// Fills in the tasks' ids and devices.
    void grant(SeatId seat, std::vector<Held> tasks);
    /// Nothing for a duplicate. Revokes any other copy of the same trial.
    std::optional<Held> settle(TaskId id);
    /// Revokes up to `limit` of the device's tasks that match, the newest first.
    std::vector<Held> revoke(SeatId seat, const std::function<bool(const Held&)>& matches,
                             std::size_t limit = SIZE_MAX);
    /// Revokes all of the campaign's tasks, and ignores late answers to them.
    void forget_campaign(std::uint32_t campaign);

    /// Null unless it is held now.
    const Held* find(TaskId id) const;
    /// Null if the device holds none.
    const Held* newest_trial(SeatId seat) const;
    std::size_t trials_on(SeatId seat) const { return seats_[seat].trials; }
    bool is_idle(SeatId seat) const { return seats_[seat].tasks.empty(); }

private:
    struct SeatTasks {
        std::set<TaskId> tasks;
        std::size_t trials = 0;
    };
    /// False if the task was no longer held.
    bool release(const Held& held);

    Transport& transport_;
    const Fleet& fleet_;
    TaskId last_id_ = 0;
    std::unordered_map<TaskId, Held> answerable_;
    std::multimap<std::pair<std::uint32_t, Index>, TaskId> copies_;
    std::vector<SeatTasks> seats_;
};

inline bool is_trial(const Leases::Held& held) { return held.task.kind == Task::Kind::trial; }

}  // namespace tutti
