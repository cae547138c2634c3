#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "report/analysis/failures.h"
#include "report/html/charts.h"
#include "report/html/html_report.h"

namespace tutti::detail {
namespace {

constexpr std::size_t failure_groups_shown = 20;
constexpr std::size_t front_rows_shown = 100;

Html campaign_tiles(const Standing& standing) {
    const Campaign& campaign = *standing.campaign;
    const Ranking& ranking = standing.ranking;
    Html tiles;
    if (const Entry* winner = ranking.winner()) {
        tiles += tile("Winner", number_text(winner->time_ms) + " ms",
                      std::isnan(winner->low_ms) ? basis_text(standing) : "95%: " + interval_text(*winner));
        const NamedValues others = other_quantities(standing, *winner);
        for (std::size_t k = 0; k < std::min<std::size_t>(others.size(), 2); ++k) {
            tiles += tile(label_text(others[k].first), number_text(std::get<double>(others[k].second)),
                          "of the winner");
        }
        if (ranking.baseline) {
            tiles += tile(
                "Gain", gain_figure(ranking),
                fmt::format("baseline: {} {}", number_text(ranking.baseline->value),
                            ranking.objective.name == "time_ms" ? "ms" : label_text(ranking.objective.name)));
        }
        if (!std::isnan(winner->low_ms))
            tiles += tile("Tied with it", count_text(ranking.tied.size()), basis_text(standing));
    }
    const std::uint64_t tried = campaign.trials.size();
    const std::uint64_t failed = tried - count_statuses(campaign)[0];
    tiles += tile("Tried", count_text(tried),
                  fmt::format("of {}; {} failed", count_text(std::max(tried, campaign.info.space_size)),
                              count_text(failed)));
    return markup("<div class=tiles>{}</div>", {tiles});
}

Html failure_row(const CampaignRecord& campaign, const Trial& example, const std::string& count) {
    const Measurement& measurement = example.measurement;
    return markup(
        "<tr><td>{}</td><td><span class=status>{}</span></td><td "
        "class=wrap><details><summary>{}</summary>{}<pre>{}</pre></details></td></tr>\n",
        {count, name_of(measurement.status), shortened(headline(measurement.message), 200),
         chips(values_at(campaign.parameters, example.point)), shortened(measurement.message, 2000)});
}

Html failures_card(const Campaign& campaign) {
    Html rows;
    for (const Trial* trial : disqualified(campaign))
        rows += failure_row(campaign.info, *trial, "1 in a final");
    const std::vector<FailureGroup> groups = group_failures(campaign);
    std::uint64_t left_out = 0;
    for (std::size_t k = 0; k < groups.size(); ++k) {
        if (k < failure_groups_shown) {
            rows += failure_row(campaign.info, *groups[k].example, count_text(groups[k].count));
        } else {
            left_out += groups[k].count;
        }
    }
    if (rows.empty()) return {};
    const std::string rest =
        left_out > 0 ? fmt::format(" {} with rarer messages are in the CSV export.", count_text(left_out))
                     : "";
    return card("Failures", "Grouped by message, numbers aside; open one for an example." + rest,
                sortable_table({"count", "status", "message"}, rows), true);
}

Html campaign_cards(const Standing& standing) {
    const Campaign& campaign = *standing.campaign;
    const Series series(campaign, standing.ranking.objective);
    const std::vector<Effect> effects = parameter_effects(campaign.info, series);
    Html cards = series.objective == Objective{} ? distribution_card(standing, series)
                                                 : distribution_card(standing, Series(campaign, Objective{}));
    cards += best_so_far_card(campaign, series);
    cards += importance_card(campaign.info, series, effects);
    cards += heat_map_card(campaign.info, series, effects);
    cards += pareto_card(standing, series);
    const std::size_t on_front = std::min(standing.front.size(), front_rows_shown);
    cards += card(
        "On the front",
        on_front < standing.front.size() ? "The first of them; tutti best --json lists all."
                                         : "As measured in the search.",
        sortable_table(entry_table(standing, {standing.front.begin(), standing.front.begin() + on_front})));
    cards += card("Leaders", "Click a heading to sort.",
                  sortable_table(entry_table(standing, standing.ranking.leaders)), true);
    return cards += failures_card(campaign);
}

}  // namespace

std::string gain_figure(const Ranking& ranking) {
    return std::isnan(ranking.gain) ? "-" : fmt::format("{:.2f}×", ranking.gain);
}

Html campaign_section(const Standing& standing, bool open) {
    const CampaignRecord& info = standing.campaign->info;
    const Entry* winner = standing.ranking.winner();
    return markup(
        "<details class=campaign id=c{} {}><summary><h2>{}</h2><span>{}</span></summary>{}{}<div "
        "class=cards>{}</div></details>\n",
        {std::to_string(info.id), open ? "open" : "", shortened(title_of(info), 200),
         winner != nullptr ? number_text(winner->time_ms) + " ms" : "no valid configuration",
         campaign_tiles(standing),
         winner != nullptr ? chips(values_at(info.parameters, winner->trial->point)) : Html(),
         campaign_cards(standing)});
}

}  // namespace tutti::detail
