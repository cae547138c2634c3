#pragma once

#include <set>
#include <vector>

#include "coordinator/scheduling/campaign_chooser.h"
#include "coordinator/scheduling/lease_depth.h"
#include "coordinator/scheduling/leases.h"

namespace tutti::detail {

/// Keeps devices supplied with trials, drift probes and the time to beat, until the time limit.
class Scheduler {
public:
    Scheduler(const Plan& plan, const Fleet& fleet, CampaignRuns& campaigns, CampaignChooser& chooser,
              const LeaseDepth& depth, Leases& leases, Announcer& announcer);

    /// The device has answered a task.
    void note_room_on(DeviceIndex device) { with_room_.insert(device); }
    /// Serves only the devices that were noted, which is cheap however many there are.
    void serve(double now);
    /// Serves all devices, and moves work from loaded ones to idle ones.
    void sweep(double now);
    /// Returns a revoked trial or drift probe to its campaign.
    void take_back(const LeasedTask& leased, double now);
    /// Takes back every trial of the campaign but its spot checks.
    void make_way_for_spot_checks(const CampaignRun& campaign, double now);

private:
    void serve(const std::vector<DeviceIndex>& devices, double now);
    std::size_t room_on(DeviceIndex device, const CampaignRun& campaign) const;
    void lease_trials(DeviceIndex device, CampaignRun& campaign, const std::vector<Index>& trials,
                      double now);
    void send_time_to_beat(DeviceIndex device, const CampaignRun& campaign);
    void lease_drift_probe(DeviceIndex device, CampaignRun& campaign, double now);
    void rebalance(const ModelGroup& group, double now);
    void share_trials(DeviceIndex busy, DeviceIndex idle, double now);

    const Plan& plan_;
    const Fleet& fleet_;
    CampaignRuns& campaigns_;
    CampaignChooser& chooser_;
    const LeaseDepth& depth_;
    Leases& leases_;
    Announcer& announcer_;
    std::set<DeviceIndex> with_room_;
    std::vector<double> times_to_beat_;  ///< What each device was last told during its present stay.
};

}  // namespace tutti::detail
