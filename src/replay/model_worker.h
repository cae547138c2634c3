#pragma once

#include <deque>
#include <unordered_map>
#include <unordered_set>

#include "protocol/messages.h"
#include "replay/timeline.h"

namespace tutti::detail {

/// What a rank has, and what its compiler and devices would do.
struct Machine {
    Hello hello;
    std::function<std::string(const OpenCampaign&, const Point&)> key;
    std::function<double(const OpenCampaign&, const Point&)> compile_seconds;
    /// The measurement's phases say how long the device is busy.
    std::function<Measurement(const OpenCampaign&, const Task&, const Point&)> measure;
    double speed = 1;  ///< Every duration is divided by it.
};

using MachineFor = std::function<Machine(Rank, const Job&)>;

/// A worker that follows the whole protocol, but lets time pass instead of compiling and running.
class ModelWorker final : public Worker {
public:
    ModelWorker(Rank rank, MachineFor machine_for, Timeline& timeline, Outbox& outbox)
        : rank_(rank), machine_for_(std::move(machine_for)), timeline_(timeline), outbox_(outbox) {}

    void deliver(ToWorker message) override;

private:
    struct Device {
        DeviceInfo info;
        std::deque<TaskId> ready;
        bool is_busy = false;
    };
    struct Pending {
        Task task;
        std::size_t missing = 0;
        double compile_ms = 0;
    };

    void on(Welcome& welcome);
    void on(Assign& assign);
    void on(OpenCampaign& campaign) { campaigns_[campaign.campaign] = std::move(campaign); }
    void on(SetBaseline& baseline) { baselines_[baseline.campaign] = std::move(baseline); }
    void on(Lease& lease);
    void on(Revoke& revoke);
    void on(Proceed& proceed);
    void on(Build& build);
    void on(Delivery& delivery);
    void on(SetBest& /*best*/) {}
    void on(Stop& /*stop*/) {}

    void beat();
    void make_ready(const Task& task);
    bool may_run(TaskId id) const;
    void start_tasks();
    void run(Pending pending);
    void start_compiles();
    void answer(const Build& build, double compile_ms);

    Rank rank_;
    MachineFor machine_for_;
    Timeline& timeline_;
    Outbox& outbox_;
    Machine machine_;
    Job job_;
    bool announces_starts_ = false;
    std::uint32_t free_slots_ = 0;
    std::vector<Device> devices_;
    std::map<std::uint32_t, OpenCampaign> campaigns_;
    std::map<std::uint32_t, SetBaseline> baselines_;
    std::unordered_map<TaskId, Pending> pending_;
    std::map<TaskId, Pending> announced_;
    std::unordered_set<std::string> programs_;
    std::unordered_map<std::string, std::vector<TaskId>> awaited_;
    std::unordered_map<std::string, std::vector<Build>> builds_;
    std::deque<std::string> compile_queue_;
};

}  // namespace tutti::detail
