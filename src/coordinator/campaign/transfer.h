#pragma once

#include "coordinator/campaign/campaign_runs.h"

// What is fast on one device or problem is often fast on another, so strategies hear of other results too.

namespace tutti::detail {

/// Tells each strategy the results of the plan's priors and of the other stored campaigns.
void tell_priors(const Plan& plan, const Results& stored, CampaignRuns& campaigns);

/// Tells a new result of `source` to the strategies of the other campaigns.
void tell_other_campaigns(CampaignRuns& campaigns, const CampaignRun& source, Index index, Cost cost);

}  // namespace tutti::detail
