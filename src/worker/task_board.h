#pragma once

#include <condition_variable>
#include <list>
#include <map>
#include <mutex>
#include <optional>
#include <set>

#include "worker/program_shelf.h"

namespace tutti {

/// A task whose programs have all arrived.
struct ReadyTask {
    Task task;
    NamedValues constants;
    std::vector<TicketHandle> programs;
    Point baseline;
    TicketHandle oracle;  ///< Null where the job has none; likewise the next two.
    TicketHandle verifier;
    TicketHandle support;
    TicketHandle proven;  ///< The confirmed baseline, if it is at hand.
    double best_ms = 0;
};

/// This rank's leased tasks, from which each device's thread takes its next one.
class TaskBoard {
public:
    TaskBoard(std::shared_ptr<const Job> job, Rank rank, const Assign& assignment, Outbox& outbox);

    ProgramShelf& shelf() { return shelf_; }

    void post(const OpenCampaign& campaign);
    void post(const SetBaseline& baseline);
    void post(const SetBest& best);
    void post(const Lease& lease);
    void post(const Revoke& revoke);
    void post(const Proceed& proceed);

    /// A time just measured here, which counts before the coordinator has heard of it.
    void offer_best(const SetBest& time);

    /// Both wait, and throw Interrupted on a stop.
    ReadyTask take(std::uint32_t device, const std::stop_token& stop);
    void await_proceed(TaskId task, const std::stop_token& stop);
    void abandon(std::uint32_t device);

private:
    struct Leased {
        Task task;
        std::vector<TicketHandle> programs;
    };
    struct Lane {
        DeviceInfo device;
        TicketHandle support;
        std::list<Leased> tasks;
        std::uint32_t campaign_in_hand = 0;
        bool abandoned = false;
    };
    struct OpenedCampaign {
        NamedValues constants;
        SetBaseline baseline;
        std::map<std::uint32_t, double> best_ms;
        std::map<std::tuple<Role, Point, std::string>, TicketHandle> helpers;
    };

    TicketHandle helper(const Task& task, Role role, const Point& point);
    /// Orders the task's helper programs if need be. Nothing while anything is missing.
    std::optional<ReadyTask> assemble(const Leased& leased);
    std::optional<ReadyTask> pick(Lane& lane);

    std::shared_ptr<const Job> job_;
    std::mutex mutex_;
    std::condition_variable_any changed_;
    std::vector<Lane> lanes_;
    std::map<std::uint32_t, OpenedCampaign> campaigns_;
    std::set<TaskId> may_proceed_;
    ProgramShelf shelf_;
};

}  // namespace tutti
