#pragma once

#include <map>

#include "coordinator/campaign/campaign_run.h"
#include "coordinator/compiling/broker.h"
#include "coordinator/scheduling/leases.h"
#include "store/store.h"

namespace tutti {

/// What the parts of the coordinator share.
struct RunState {
    /// Checks the job against the devices and the stored results. It sends and stores nothing.
    RunState(const Plan& run_plan, Transport& run_transport, Store& run_store,
             const std::vector<Hello>& hellos, const Binding& binding, double clock);
    RunState(const RunState&) = delete;
    RunState& operator=(const RunState&) = delete;

    /// Opens the campaign on that rank, unless it is open.
    void brief(Rank rank, CampaignRun& campaign);
    /// Tells workers and the store if the baseline has changed.
    void update_baseline(CampaignRun& campaign);
    void grant(SeatId seat, CampaignRun& campaign, std::vector<Leases::Held> tasks);
    bool is_time_up() const;

    const Plan& plan;
    Transport& transport;
    Store& store;
    double now;  ///< On the tuning clock.
    Fleet fleet;
    Leases leases;
    CompileBroker broker;
    std::set<std::string> warned_metrics;
    std::map<std::uint32_t, CampaignRun> campaigns;

private:
    void add_campaigns();
};

}  // namespace tutti
