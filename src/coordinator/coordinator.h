#pragma once

#include "coordinator/final/finals.h"
#include "coordinator/progress.h"
#include "coordinator/scheduling/start_gate.h"

namespace tutti {

struct RunEnding {
    Ending kind = Ending::done;
    std::string message;  ///< Why it is not done.
};

/// Turns events into messages and records. It never waits, and it reads no clock.
class Coordinator {
public:
    /// Throws InputError if the job does not suit the devices or the stored results. Times are on the tuning
    /// clock.
    Coordinator(const Plan& plan, Transport& transport, Store& store, const std::vector<Hello>& hellos,
                const Binding& binding, double now);

    /// Call it once the run is stored and the ranks have their devices.
    void start();
    void handle(Incoming incoming, double now);
    /// Acts on what has been handled. Returns the time by which it wants to be called again.
    double advance(double now);

    /// Whether nothing can happen before a strategy has made up its mind.
    bool awaits_strategy() const;
    /// Nothing while the job goes on.
    const std::optional<RunEnding>& outcome() const { return outcome_; }
    Progress progress() const;

private:
    void on(Rank from, TaskDone& done);
    void on(Rank from, const Starting& starting) { gate_.on_starting(from, starting.id); }
    void on(Rank from, NeedProgram& need) { run_.broker.request(from, std::move(need), run_.now); }
    void on(Rank from, const Built& built);
    void on(Rank from, const DeviceLost& lost);
    void on(Rank from, const Fatal& fatal);
    void on(Rank /*from*/, const Warning& warning) { run_.plan.warn(warning.message); }
    void on(Rank /*from*/, const Hello& /*late*/) {}
    void on(Rank /*from*/, const Heartbeat& /*heartbeat*/) {}

    void record_trial(CampaignRun& campaign, Index index, SeatId seat, Measurement measurement);
    void check_fixed_baseline(CampaignRun& campaign);
    void take_back_tasks(SeatId seat);
    void expire_silent_ranks();
    bool is_search_over(const CampaignRun& campaign);
    void end_searches();
    void abandon(CampaignRun& campaign, std::string reason);
    void conclude();
    CompileBroker::Order compile_order(const CampaignRun& campaign) const;

    RunState run_;
    Scheduler scheduler_;
    Finals finals_;
    StartGate gate_;
    double started_;
    double last_sweep_ = -never;
    double last_result_;
    bool has_news_ = true;
    std::map<std::uint32_t, std::optional<Index>> awaited_baselines_;
    std::vector<std::string> failures_;
    std::uint64_t finished_ = 0;
    std::uint64_t failed_ = 0;
    const CampaignRun* latest_ = nullptr;
    std::optional<RunEnding> outcome_;
};

}  // namespace tutti
