#pragma once

#include <map>
#include <set>

#include "coordinator/final/bans.h"
#include "coordinator/final/final_round.h"
#include "coordinator/scheduling/campaign_chooser.h"

namespace tutti::detail {

/// Takes campaigns whose search has ended through their final, and then through the portability round, in
/// which each model times the finalists of all models. When all are through, it sends back those whose winner
/// or portable choice is not audited, as after a ban.
class Finals {
public:
    Finals(const Plan& plan, const Store& store, const Fleet& fleet, CampaignRuns& campaigns,
           const CampaignChooser& chooser, Leases& leases, Bans& bans)
        : plan_(plan),
          store_(store),
          fleet_(fleet),
          campaigns_(campaigns),
          chooser_(chooser),
          leases_(leases),
          bans_(bans) {}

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
    bool wants_audits() const;
    bool has_sufficient_final(const CampaignRun& campaign) const;
    bool needs_final(const CampaignRun& campaign) const;
    bool needs_portability(const CampaignRun& campaign, const std::set<Index>& finalists) const;
    void begin_portability(CampaignRun& campaign, std::optional<Index> choice);
    void advance_campaigns();
    void advance_round(CampaignRun& campaign, FinalRound& round);
    bool reopen_finals();
    bool reopen_portability();
    bool reopen_for_portable_choices();
    std::optional<DeviceIndex> healthiest_device(const CampaignRun& campaign) const;

    const Plan& plan_;
    const Store& store_;
    const Fleet& fleet_;
    CampaignRuns& campaigns_;
    const CampaignChooser& chooser_;
    Leases& leases_;
    Bans& bans_;
    bool has_run_a_round_ = false;
    std::set<std::uint32_t> retimed_;             ///< The campaigns that have begun a final in this run.
    std::map<std::uint32_t, FinalRound> rounds_;  ///< Those under way, by campaign.
};

}  // namespace tutti::detail
