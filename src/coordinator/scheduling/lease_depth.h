#pragma once

#include "coordinator/campaign/campaign_run.h"
#include "coordinator/compiling/broker.h"

namespace tutti::detail {

/// How far to work ahead of the devices. Only leased trials are compiled, so too few leave cores idle; but a
/// strategy must choose each one without the results of the others, so too many make a worse search.
class LeaseDepth {
public:
    LeaseDepth(const Plan& plan, const Fleet& fleet, const CompileBroker& broker)
        : plan_(plan), fleet_(fleet), broker_(broker) {}

    /// How many trials of this campaign the device should hold.
    std::size_t trials_for(DeviceIndex device, const CampaignRun& campaign) const;
    /// Whether a slow compile that starts last would hold up the campaign's end.
    bool should_compile_slowest_first(const CampaignRun& campaign) const;

private:
    double slots_per_device(DeviceIndex device) const;

    const Plan& plan_;
    const Fleet& fleet_;
    const CompileBroker& broker_;
};

}  // namespace tutti::detail
