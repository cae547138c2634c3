#pragma once

#include <map>
#include <vector>

#include "coordinator/campaign/campaign_runs.h"

namespace tutti::detail {

/// Decides which campaign each device works on. A device stays with one while that has work, since a change
/// costs an upload and a run of the reference. But under a time limit, campaigns that outnumber their devices
/// take turns, so that each gets an equal part of the time.
class CampaignChooser {
public:
    /// `deadline` is `never` without a time limit.
    CampaignChooser(double deadline, const Fleet& fleet, CampaignRuns& campaigns);

    /// Moves the device on if it should not stay. True if it has begun a new stay.
    bool choose(DeviceIndex device, std::size_t trials_held, double now);
    /// Begins a new stay.
    void join(DeviceIndex device, CampaignRun& campaign, double now);

    /// Null if the device has none.
    CampaignRun* campaign_of(DeviceIndex device) const { return stays_[device].campaign; }
    std::size_t devices_on(const CampaignRun& campaign) const { return shares_.at(campaign.id()).devices; }

private:
    /// A device's time with one campaign.
    struct Stay {
        CampaignRun* campaign = nullptr;
        double until = never;
        double last_busy = 0;
    };
    /// What a campaign has of the devices.
    struct Share {
        std::size_t devices = 0;
        double seconds = 0;  ///< Of the time limit, spent or promised.
    };

    static bool should_go_on(const Stay& stay, std::size_t trials_held, double now);
    std::vector<CampaignRun*> campaigns_with_work(std::size_t model) const;
    bool must_take_turns(std::size_t model, std::size_t campaigns) const;
    CampaignRun* neediest_campaign(DeviceIndex device, double now) const;
    double fair_stay_seconds(const CampaignRun& campaign, double now) const;
    double unpromised_seconds(DeviceIndex device, double now) const;

    double deadline_;
    const Fleet& fleet_;
    CampaignRuns& campaigns_;
    std::vector<Stay> stays_;                ///< By device.
    std::map<std::uint32_t, Share> shares_;  ///< By campaign.
};

}  // namespace tutti::detail
