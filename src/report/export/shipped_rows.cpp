#include "report/export/shipped_rows.h"

#include <fmt/core.h>

#include <set>

#include "report/analysis/portability.h"
#include "report/text.h"
#include "report/text/evidence.h"

namespace tutti::detail {
namespace {

std::vector<std::string> winner_comments(const Standing& standing) {
    const CampaignRecord& info = standing.campaign->info;
    std::vector<std::string> lines{fmt::format(
        "{}: {}; {}", title_of(info), time_text(standing.ranking.leaders.front()), basis_text(standing))};
    const auto add = [&](const char* label, const std::string& text) {
        if (!text.empty()) lines.push_back(label + text);
    };
    add("Gain: ", gain_text(standing));
    add("Audit: ", audit_text(standing));
    add("Caution: ", caution_text(standing));
    for (const std::string& weakness : weaknesses(info)) add("WARNING: ", weakness);
    return lines;
}

std::vector<ShippedRow> winner_rows(const Campaigns& campaigns) {
    std::vector<ShippedRow> rows;
    for (const Campaign* campaign : campaigns) {
        const CampaignRecord& info = campaign->info;
        const Standing standing = standing_of(*campaign);
        const Ranking& ranking = standing.ranking;
        const std::string title = printable(title_of(info));
        if (ranking.leaders.empty()) {
            warn(title + " has no valid configuration and is left out");
            continue;
        }
        if (ranking.basis == Basis::provisional) warn(title + ": the winner is provisional");
        if (!weaknesses(info).empty())
            warn(title + (is_unverified(info) ? ": the winner is not verified"
                                              : ": the winner's verification is weak"));
        const Trial& winner = *ranking.leaders.front().trial;
        rows.push_back({&info, values_at(info.parameters, winner.point), BundledChoice::Kind::winner,
                        winner.measurement.time_ms, winner_comments(standing)});
    }
    return rows;
}

}  // namespace

std::vector<ShippedRow> shipped_rows(const Campaigns& campaigns) {
    using Kind = BundledChoice::Kind;
    std::vector<ShippedRow> rows;
    for (const Campaigns& group : by_problem(campaigns)) {
        const std::vector<ShippedRow> winners = winner_rows(group);
        rows.insert(rows.end(), winners.begin(), winners.end());
        const std::vector<Portability> portable = portabilities(group);
        std::set<Backend> served;
        for (const ShippedRow& winner : winners) {
            if (!served.insert(winner.campaign->model.backend).second) continue;
            rows.push_back(
                !portable.empty() && portable.front().choice
                    ? ShippedRow{winner.campaign, portable.front().choice->parameters, Kind::portable}
                    : ShippedRow{winner.campaign, winner.parameters, Kind::other_device});
        }
    }
    if (rows.empty()) throw std::runtime_error("there is no valid result, so there is nothing to write");
    return rows;
}

}  // namespace tutti::detail
