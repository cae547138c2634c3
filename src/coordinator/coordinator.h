#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "coordinator/final/finals.h"
#include "coordinator/scheduling/scheduler.h"
#include "coordinator/scheduling/start_gate.h"
#include "coordinator/tally.h"

namespace tutti::detail {

/// Turns events into messages and records. It never waits, and it reads no clock.
///
/// Each device model and problem make one CampaignRun. The Scheduler leases its trials to devices, whose
/// ranks ask the CompileBroker for the programs. When a campaign's search ends, Finals times its leaders
/// together and audits the winner.
class Coordinator {
public:
    /// Throws InputError if the job does not suit the devices or the stored results. It sends and stores
    /// nothing. Times are on the tuning clock.
    Coordinator(const Plan& plan, Transport& transport, Store& store, const std::vector<Hello>& hellos,
                const Binding& binding, double now);
    Coordinator(const Coordinator&) = delete;
    Coordinator& operator=(const Coordinator&) = delete;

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
    void on(Rank from, const Previewed& preview);
    void on(Rank from, const Starting& starting) { gate_.on_starting(from, starting.id); }
    void on(Rank from, NeedProgram& need) { broker_.request(from, std::move(need), now_); }
    void on(Rank from, const Built& built);
    void on(Rank from, const DeviceLost& lost);
    void on(Rank from, const Fatal& fatal);
    void on(Rank /*from*/, const Warning& warning) { warn(warning.message); }
    void on(Rank from, const CampaignNotes& learned);
    void on(Rank /*from*/, const Hello& /*late*/) {}
    void on(Rank /*from*/, const Heartbeat& /*heartbeat*/) {}

    // What follows from one trial's result.
    void record_trial(CampaignRun& campaign, Index index, DeviceIndex device, const Measurement& measurement);
    void record_probe(CampaignRun& campaign, DeviceIndex device, const Measurement& measurement);
    void begin_spot_checks(CampaignRun& campaign);
    void review_baseline(CampaignRun& campaign, Index finished);
    void report_failed_baseline(CampaignRun& campaign);
    void stop_early(CampaignRun& campaign, Index last, const Measurement& measurement);
    void record_job_killers();

    // The steps of `advance`.
    void expire_silent_ranks();
    void end_searches();
    void supply_devices();
    void dispatch_compiles();
    void abandon_campaigns_without_devices();
    void conclude();
    double next_wake() const;

    void take_back_tasks(DeviceIndex device);
    void abandon(CampaignRun& campaign, std::string reason);
    CompileBroker::Order compile_order(const CampaignRun& campaign) const;
    double next_sweep() const;

    const Plan& plan_;
    Store& store_;
    Fleet fleet_;
    std::set<std::string> warned_metrics_;
    std::set<std::string> warned_weaknesses_;
    CampaignRuns campaigns_;
    CompileBroker broker_;
    Announcer announcer_;
    Leases leases_;
    LeaseDepth lease_depth_;
    CampaignChooser chooser_;
    Scheduler scheduler_;
    Bans bans_;
    Finals finals_;
    StartGate gate_;
    Tally tally_;

    double now_;
    double last_result_;
    double last_sweep_ = -never;
    bool wants_sweep_ = true;            ///< Something has happened since the last one.
    std::vector<std::string> failures_;  ///< Why campaigns were abandoned.
    std::optional<RunEnding> outcome_;
};

}  // namespace tutti::detail
