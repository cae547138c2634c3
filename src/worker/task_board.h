#pragma once

#include <condition_variable>
#include <list>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <stop_token>
#include <tuple>
#include <vector>

#include "worker/compiling/program_supplier.h"

namespace tutti::detail {

/// A task whose programs have all arrived.
struct ReadyTask {
    using Stored = std::shared_ptr<StoredProgram>;

    Task task;
    NamedValues constants;
    std::vector<Stored> programs;  ///< One for each of the task's points.
    Point baseline;
    Stored expected_from;  ///< See Request. Null where the job has none; likewise the next two.
    Stored verifier;
    Stored support;
    Stored known_good;  ///< The confirmed baseline, if it is at hand.
    double best_ms = 0;
    std::vector<Stored> references;  ///< One for each point, if the reference follows the trial.
};

/// This rank's leased tasks, from which each device's thread takes its next one. A task's programs are
/// ordered as it arrives, so that they compile while the device runs others. Safe to call from any thread.
class TaskBoard {
public:
    /// The supplier must fulfil no order once the board is gone.
    TaskBoard(const Job& job, const std::vector<DeviceInfo>& devices, ProgramSupplier& supplier);

    void post(const OpenCampaign& campaign);
    void post(const SetBaseline& baseline);
    void post(const SetBest& best);
    void post(const Lease& lease);
    void post(const Revoke& revoke);
    void post(const Proceed& proceed);

    /// A time just measured here, which counts before the coordinator has heard of it.
    void offer_best(const SetBest& time);

    /// Nothing if no task of the device is ready.
    std::optional<ReadyTask> try_take(std::uint32_t device);
    /// These wait, and throw Interrupted on a stop.
    ReadyTask take(std::uint32_t device, const std::stop_token& stop);
    /// The device's first task, with only the support program and a host reference. It stays on the board.
    ReadyTask await_helpers(std::uint32_t device, const std::stop_token& stop);
    /// A trial of the campaign that is ready and not `shown`, if one comes in a moment. It stays too.
    std::optional<ReadyTask> peek(std::uint32_t device, std::uint32_t campaign, const std::set<TaskId>& shown,
                                  const std::stop_token& stop);
    void await_proceed(TaskId task, const std::stop_token& stop);
    /// Drops the device's tasks, and any that come later.
    void abandon(std::uint32_t device);

private:
    struct LeasedTask {
        Task task;
        std::vector<ProgramHandle> programs;
        std::vector<ProgramHandle> references;
    };
    struct DeviceQueue {
        DeviceInfo device;
        ProgramHandle support;
        std::list<LeasedTask> tasks;
        std::uint32_t campaign_on_device = 0;  ///< The one whose arrays it holds.
        bool abandoned = false;
    };
    struct OpenedCampaign {
        NamedValues constants;
        SetBaseline baseline;
        std::map<std::uint32_t, double> best_ms;  ///< By device.
        /// Programs that all tasks need: by role, configuration and Task::other_constants.
        std::map<std::tuple<Role, Point, std::string>, ProgramHandle> helpers;
    };

    ProgramHandle new_handle();
    ProgramHandle order(const Task& task, Role role, const Point& point, bool urgent);
    /// Orders it the first time. Null until it has arrived.
    ReadyTask::Stored helper(const Task& task, Role role, const Point& point);
    /// With its constants, and the support program if that has arrived.
    ReadyTask without_programs(const Task& task);
    /// Orders the task's helper programs if need be. Nothing while anything is missing.
    std::optional<ReadyTask> assemble(const LeasedTask& leased);
    std::optional<ReadyTask> pick(DeviceQueue& queue);

    const Job& job_;
    ProgramSupplier& supplier_;
    std::mutex mutex_;
    std::condition_variable_any changed_;
    std::vector<DeviceQueue> queues_;
    std::map<std::uint32_t, OpenedCampaign> campaigns_;
    std::set<TaskId> may_proceed_;
};

}  // namespace tutti::detail
