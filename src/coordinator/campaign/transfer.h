#pragma once

#include "coordinator/run_state.h"

namespace tutti {

/// Tells each strategy the results of the plan's priors and of the other stored campaigns.
void tell_priors(RunState& run);

/// Tells a new result to the strategies of the other campaigns.
void tell_siblings(RunState& run, const CampaignRun& source, Index index, Cost cost);

}  // namespace tutti
