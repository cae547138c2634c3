#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "report/analysis/bars.h"
#include "report/analysis/failures.h"
#include "report/html/charts.h"
#include "report/html/html_report.h"
#include "report/text/evidence.h"

namespace tutti::detail {
namespace {

constexpr std::size_t failure_groups_shown = 20;
constexpr std::size_t front_rows_shown = 100;
constexpr std::size_t runners_up_explained = 3;

std::string gain_remark(const Ranking& ranking) {
    if (std::isnan(ranking.gain.ratio)) return {};
    return ranking.gain.verdict == Gain::Verdict::none ? "tied with the "
                                                       : gain_interval_text(ranking.gain) + "; ";
}

/// What must be read before the winner is used.
Html alerts(const Standing& standing) {
    const auto alert = [](const char* title, const std::string& text) {
        return markup("<p class=alert role=alert><b>{}</b> {}</p>", {title, shortened(text, 1000)});
    };
    Html all;
    for (const std::string& weakness : weaknesses(standing.campaign->info))
        all += alert("Warning.", weakness);
    if (const std::string caution = caution_text(standing); !caution.empty())
        all += alert("Caution.", caution);
    return all;
}

Html evidence_card(const Standing& standing) {
    const CampaignRecord& info = standing.campaign->info;
    Html facts;
    const auto add = [&](const char* label, const std::string& text) {
        if (!text.empty()) facts += markup("<dt>{}</dt><dd>{}</dd>", {label, shortened(text, 1000)});
    };
    if (standing.ranking.winner() != nullptr) add("Audit", audit_text(standing));
    for (const std::string& tolerance : tolerances(info)) add("Tolerance", tolerance);
    add("Ended by", ending_text(info));
    return card("Checks and budget", "", facts.empty() ? Html() : markup("<dl>{}</dl>", {facts}), true);
}

Html campaign_tiles(const Standing& standing) {
    const Campaign& campaign = *standing.campaign;
    const Ranking& ranking = standing.ranking;
    Html tiles;
    if (const Entry* winner = ranking.winner()) {
        tiles += tile("Winner", number_text(winner->time_ms) + " ms",
                      std::isnan(winner->low_ms) ? basis_text(standing) : named_interval_text(*winner));
        const NamedValues others = other_quantities(standing, *winner);
        for (std::size_t k = 0; k < std::min<std::size_t>(others.size(), 2); ++k) {
            tiles += tile(label_text(others[k].first), number_text(std::get<double>(others[k].second)),
                          "of the winner");
        }
        if (ranking.baseline) {
            tiles += tile(
                "Gain", gain_figure(ranking),
                fmt::format("{}baseline: {} {}", gain_remark(ranking), number_text(ranking.baseline->value),
                            ranking.objective.name == "time_ms" ? "ms" : label_text(ranking.objective.name)));
        }
        if (!std::isnan(winner->low_ms))
            tiles += tile("Tied with it", count_text(ranking.tied.size()), basis_text(standing));
    }
    const std::uint64_t tried = campaign.trials.size();
    const std::uint64_t failed = tried - count_statuses(campaign)[0];
    std::string remark = fmt::format("of {}; {} failed", space_size_text(campaign), count_text(failed));
    if (const std::uint64_t estimates = count_estimates(campaign); estimates > 0)
        remark += fmt::format("; {} only estimated, and not shown", count_text(estimates));
    tiles += tile("Tried", count_text(tried), remark);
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

const char* ruling_label(const Trial& entry) {
    if (is_caught_elsewhere(entry)) return "1 in another campaign";
    return is_sometimes_wrong(entry) ? "1 right only sometimes" : "1 in a final";
}

Html failures_card(const Campaign& campaign) {
    Html rows;
    for (const Trial* trial : disqualified(campaign))
        rows += failure_row(campaign.info, *trial, ruling_label(*trial));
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

Html campaign_cards(const Results& results, const Standing& standing) {
    const Campaign& campaign = *standing.campaign;
    const Series series(campaign, standing.ranking.objective);
    // Where nothing can be told from the winner, a parameter's effect is noise.
    const bool all_tied = standing.ranking.tied.size() + 1 == series.samples.size();
    const std::vector<Effect> effects =
        all_tied ? std::vector<Effect>() : parameter_effects(campaign.info, series);
    Html cards = evidence_card(standing);
    cards += explanation_cards(Explanation(results, standing, runners_up_explained));
    cards += series.objective == Objective{} ? distribution_card(standing, series)
                                             : distribution_card(standing, Series(campaign, Objective{}));
    cards += best_so_far_card(campaign, series);
    if (all_tied && series.samples.size() > 1) {
        cards +=
            card("Which parameters matter", "",
                 markup("<p>None that was measured: every valid configuration is tied with the winner.</p>"));
    } else {
        cards += importance_card(campaign.info, series, effects);
    }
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
    if (ranking.gain.verdict == Gain::Verdict::none) return "none";
    return std::isnan(ranking.gain.ratio) ? "-" : fmt::format("{:.2f}×", ranking.gain.ratio);
}

Html campaign_section(const Results& results, const Standing& standing, bool open) {
    const CampaignRecord& info = standing.campaign->info;
    const Entry* winner = standing.ranking.winner();
    return markup(
        "<details class=campaign id=c{} {}><summary><h2>{}</h2><span>{}</span></summary>{}{}{}<div "
        "class=cards>{}</div></details>\n",
        {std::to_string(info.id), open ? "open" : "", shortened(title_of(info), 200),
         winner != nullptr ? number_text(winner->time_ms) + " ms" : "no valid configuration",
         alerts(standing), campaign_tiles(standing),
         winner != nullptr ? chips(values_at(info.parameters, winner->trial->point)) : Html(),
         campaign_cards(results, standing)});
}

}  // namespace tutti::detail
