#pragma once

#include "coordinator/campaign/campaign_run.h"

namespace tutti::detail {

struct Finalists {
    std::vector<Index> ranked;  ///< Every configuration that has not failed, the best first.
    std::vector<Index> others;  ///< The baseline, the Pareto front, and leaders if the drift was misjudged.
};

Finalists choose_finalists(const CampaignRun& campaign, std::size_t count);

/// The best `count` valid entries of the campaign's stored final.
std::vector<NamedValues> best_of_final(const Campaign& stored, std::size_t count);

/// The problems of verify.extra_sizes on which the restrictions allow this configuration.
std::vector<NamedValues> extra_problems(const Job& job, const CampaignRun& campaign, Index index);

}  // namespace tutti::detail
