#pragma once

#include <map>
#include <set>

#include "coordinator/final/final_round.h"
#include "coordinator/scheduling/campaign_chooser.h"

namespace tutti::detail {

/// Takes campaigns whose search has ended through their final, and then through the portability round, in
/// which each model times the finalists of all models.
class Finals {
public:
    Finals(const Job& job, const Store& store, const Fleet& fleet, CampaignRuns& campaigns,
           const CampaignChooser& chooser, Leases& leases)
        : job_(job),
          store_(store),
          fleet_(fleet),
          campaigns_(campaigns),
          chooser_(chooser),
          leases_(leases) {}

    /// For a campaign that has just entered the phase `final`. One that needs no final is ranked at once.
    void begin(CampaignRun& campaign);
    void record(const LeasedTask& leased, std::vector<Measurement> measurements, double now);
    void take_back(LeasedTask leased);
    /// Leases the rounds' tasks, stores the rounds that have ended, and begins those that now can.
    void advance();

private:
    std::size_t finalist_count() const;
    bool is_problem_ranked(const CampaignRun& campaign) const;
    std::set<Index> finalists_of_all_models(const CampaignRun& campaign) const;
    void begin_portability(CampaignRun& campaign);
    void advance_round(CampaignRun& campaign, FinalRound& round);
    std::optional<DeviceIndex> healthiest_device(const CampaignRun& campaign) const;

    const Job& job_;
    const Store& store_;
    const Fleet& fleet_;
    CampaignRuns& campaigns_;
    const CampaignChooser& chooser_;
    Leases& leases_;
    std::map<std::uint32_t, FinalRound> rounds_;  ///< Those under way, by campaign.
};

}  // namespace tutti::detail
