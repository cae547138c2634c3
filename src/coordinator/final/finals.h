#pragma once

#include "coordinator/final/final_round.h"
#include "coordinator/scheduling/scheduler.h"

namespace tutti {

/// Takes campaigns whose search has ended through their final, and then through the portability round, in
/// which each model times the finalists of all models.
class Finals {
public:
    Finals(RunState& run, const Scheduler& scheduler) : run_(run), scheduler_(scheduler) {}

    void begin(CampaignRun& campaign);
    void record(const Leases::Held& held, std::vector<Measurement> measurements);
    void take_back(Leases::Held held);
    void advance();

private:
    const Campaign& stored(const CampaignRun& campaign) const;
    std::size_t finalist_count(const CampaignRun& campaign) const;
    bool has_current_final(const CampaignRun& campaign) const;
    bool is_problem_ranked(const CampaignRun& campaign) const;
    void begin_portability(CampaignRun& campaign);
    void advance_round(CampaignRun& campaign, FinalRound& round);
    std::optional<SeatId> healthiest_seat(const CampaignRun& campaign) const;

    RunState& run_;
    const Scheduler& scheduler_;
    std::map<std::uint32_t, FinalRound> rounds_;
};

}  // namespace tutti
