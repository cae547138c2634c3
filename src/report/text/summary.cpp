#include "report/text/summary.h"

#include <algorithm>

#include "report/analysis/time_use.h"
#include "report/text/best.h"

namespace tutti::detail {

std::string summary_text(const Results& results) {
    std::vector<Standing> standings;
    standings.reserve(results.campaigns.size());
    for (const Campaign& campaign : results.campaigns) standings.push_back(standing_of(campaign));
    const std::vector<Row> facts = job_facts(results);
    return best_text(standings, portabilities(all_campaigns(results))) +
           (facts.empty() ? "" : "\n" + aligned(facts, ""));
}

bool has_winner(const Results& results) {
    return std::ranges::any_of(results.campaigns,
                               [](const Campaign& one) { return !rank(one).leaders.empty(); });
}

}  // namespace tutti::detail
