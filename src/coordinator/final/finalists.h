#pragma once

#include "coordinator/campaign/campaign_run.h"

namespace tutti::detail {

struct Finalists {
    std::vector<Index> ranked;  ///< Every configuration that has not failed, the best first.
    /// For each of `ranked`, its time if that is the objective.
    std::vector<double> times_ms;
    std::vector<Index> others;  ///< The baseline, the Pareto front, and leaders if the drift was misjudged.
};

/// Whether it is too slow to beat the leader, and slow enough that timing it again would cost much.
bool is_costly_loser(double time_ms, double leader_ms);

Finalists choose_finalists(const CampaignRun& campaign, std::size_t count);

/// The best `count` valid entries of the campaign's stored final.
std::vector<NamedValues> best_of_final(const Campaign& stored, std::size_t count);

/// The problems of verify.extra_sizes on which the restrictions allow this configuration.
std::vector<NamedValues> extra_problems(const Job& job, const CampaignRun& campaign, Index index);

}  // namespace tutti::detail
