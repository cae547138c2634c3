#include "coordinator/tally.h"

#include <fmt/core.h>

#include <algorithm>

#include "coordinator/final/verdicts.h"

namespace tutti::detail {
namespace {

/// "0.554 ms at x=32", or nothing before a configuration has a cost, or if that one has failed since.
std::string leader_text(const CampaignRun& campaign, bool shows_title) {
    const std::optional<Index> leader = campaign.search().leader();
    if (!leader || failure_in_finals(campaign.stored(), campaign.stored_point(*leader)) != nullptr) return "";
    const Objective& objective = campaign.record().objectives.front();
    const double best = campaign.search().best().value_or(not_measured) * (objective.maximize ? -1 : 1);
    const NamedValues values = campaign.configuration(*leader);
    constexpr std::size_t most_in_a_line = 40;
    return fmt::format("{:.4g} {}{}{}", best, objective.name == "time_ms" ? "ms" : objective.name,
                       shows_title ? " on " + campaign.title() : "",
                       values.size() > most_in_a_line ? "" : " at " + to_text(values));
}

}  // namespace

void Tally::count(const CampaignRun& campaign, Status status) {
    ++finished_;
    if (status != Status::ok) ++failed_;
    latest_ = &campaign;
}

Progress Tally::progress(const CampaignRuns& campaigns, double now, double deadline) const {
    Progress progress{.finished_now = finished_,
                      .failed_now = failed_,
                      .seconds = now - started_,
                      .seconds_left = deadline - now,
                      .campaigns = campaigns.size(),
                      .is_searching = is_any_searching(campaigns)};
    for (const auto& [id, campaign] : campaigns) {
        const Search& search = campaign.search();
        progress.finished += search.finished();
        progress.planned += std::max(search.planned(), search.finished());
        if (campaign.is_over()) ++progress.campaigns_done;
    }
    if (latest_ != nullptr) progress.best = leader_text(*latest_, campaigns.size() > 1);
    return progress;
}

}  // namespace tutti::detail
