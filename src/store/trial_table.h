#pragma once

#include <vector>

#include "store/h5_archive.h"
#include "store/results.h"

namespace tutti::detail::h5 {

/// A group of equal-length columns `trials`, with the groups `points` and the column `samples_ms` beside it.
void trial_table(const Writer& parent, const CampaignRecord& campaign, const std::vector<Trial>& trials);
void trial_table(const Reader& parent, const CampaignRecord& campaign, std::vector<Trial>& trials);

/// The same for a campaign's search, with a column that marks the rows outside its space.
void search_table(const Writer& parent, const CampaignRecord& campaign, const std::vector<Trial>& trials);
void search_table(const Reader& parent, CampaignRecord& campaign, std::vector<Trial>& trials);

void attempt_table(const Writer& table, const CampaignRecord& campaign, const std::vector<Attempt>& attempts);
void attempt_table(const Reader& table, const CampaignRecord& campaign, std::vector<Attempt>& attempts);

}  // namespace tutti::detail::h5
