#pragma once

#include "report/analysis/effects.h"
#include "report/html/html.h"
#include "report/text/explanation.h"

// Each chart is a card, or nothing where there is no data for it. None grows with the number of trials.

namespace tutti::detail {

Html distribution_card(const Standing& standing, const Series& times);
Html best_so_far_card(const Campaign& campaign, const Series& series);
Html importance_card(const CampaignRecord& campaign, const Series& series,
                     const std::vector<Effect>& effects);
Html heat_map_card(const CampaignRecord& campaign, const Series& series, const std::vector<Effect>& effects);
/// `series` holds the first objective.
Html pareto_card(const Standing& standing, const Series& series);
/// The findings with the table of rivals, the roofline, and the use of each part of the device.
Html explanation_cards(const Explanation& explanation);
Html timeline_card(const Results& results);

}  // namespace tutti::detail
