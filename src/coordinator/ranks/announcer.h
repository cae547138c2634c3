#pragma once

#include <map>
#include <set>

#include "coordinator/campaign/campaign_run.h"
#include "coordinator/compiling/broker.h"
#include "protocol/transport.h"

namespace tutti::detail {

/// Keeps ranks informed of campaigns. A rank hears of one only when it gets work for it, since a job may have
/// thousands of both.
class Announcer {
public:
    Announcer(Transport& transport, CompileBroker& broker) : transport_(transport), broker_(broker) {}

    /// Sends a message about the campaign, after opening the campaign on that rank if it is new there.
    void send(Rank rank, const CampaignRun& campaign, ToWorker message);
    /// Updates the campaign's baseline. If that has changed, it tells the ranks and hurries its compile.
    void update_baseline(CampaignRun& campaign, double now);

private:
    Transport& transport_;
    CompileBroker& broker_;
    std::map<std::uint32_t, std::set<Rank>> informed_;  ///< By campaign.
};

}  // namespace tutti::detail
