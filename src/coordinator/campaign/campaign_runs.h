#pragma once

#include <map>

#include "coordinator/campaign/campaign_run.h"

namespace tutti::detail {

/// By id. Stored campaigns whose model or problem is not in this run are missing.
using CampaignRuns = std::map<std::uint32_t, CampaignRun>;

/// One for each model and problem, which continues the stored one if there is one. It stores nothing.
/// Throws InputError. `warned_metrics` is shared by them all, and must outlive them.
CampaignRuns prepare_campaigns(const Plan& plan, const Fleet& fleet, Store& store,
                               std::set<std::string>& warned_metrics);

bool is_any_searching(const CampaignRuns& campaigns);

}  // namespace tutti::detail
