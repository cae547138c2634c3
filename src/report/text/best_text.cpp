#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "report/analysis/bars.h"
#include "report/analysis/failures.h"
#include "report/text/best.h"
#include "report/text/evidence.h"

namespace tutti::detail {
namespace {

constexpr std::size_t ties_shown = 5;
constexpr std::size_t front_shown = 30;
constexpr std::size_t message_width = 200;

/// Fractions are rounded; counts and text stay whole.
std::string figure_text(const Value& value) {
    const auto* real = std::get_if<double>(&value);
    return real != nullptr ? number_text(*real) : shortened(to_text(value), message_width);
}

std::string quantities_text(const NamedValues& quantities) {
    std::vector<std::string> parts;
    for (const auto& [name, value] : quantities) parts.push_back(name + "=" + figure_text(value));
    return joined(parts);
}

/// Only the parameters in which `point` differs from `other`.
std::string difference_text(const CampaignRecord& campaign, const Point& point, const Point& other) {
    NamedValues changed;
    for (std::size_t k = 0; k < point.size(); ++k) {
        const Parameter& parameter = campaign.parameters[k];
        if (point[k] != other[k]) changed.emplace_back(parameter.name, parameter.values[point[k]]);
    }
    return to_text(changed);
}

/// The label stands before the first. Empty lines are left out.
void add_lines(const std::string& label, const std::vector<std::string>& lines, std::vector<Row>& rows) {
    for (const std::string& line : lines) {
        if (!line.empty()) rows.push_back({&line == &lines.front() ? label : "", line});
    }
}

void add_winner_rows(const Standing& standing, std::vector<Row>& rows) {
    const CampaignRecord& info = standing.campaign->info;
    const Ranking& ranking = standing.ranking;
    const Entry& winner = ranking.leaders.front();
    rows.push_back({"Winner", configuration_text(info, winner.trial->point)});
    for (const std::string& weakness : weaknesses(info)) rows.push_back({"WARNING", weakness});
    add_lines("Caution", {caution_text(standing)}, rows);
    if (ranking.objective != Objective{}) {
        rows.push_back(
            {"Ranked by", (ranking.objective.maximize ? "highest " : "lowest ") + ranking.objective.name});
    }
    rows.push_back({"Time", time_text(winner) + "; " + basis_text(standing)});
    if (const NamedValues others = other_quantities(standing, winner); !others.empty()) {
        rows.push_back({"Metrics", quantities_text(others)});
    }
    NamedValues extras = standing.extras.of(*winner.trial);
    std::erase_if(extras, [&](const auto& extra) {
        return is_audit_extra(extra.first) || is_profile_extra(standing, extra.first) ||
               extra.first == standing.ranking.objective.name;
    });
    add_lines("Extras", {quantities_text(extras)}, rows);
    add_lines("Gain", {gain_text(standing)}, rows);
    for (std::size_t k = 0; k < std::min(ranking.tied.size(), ties_shown); ++k) {
        const Entry& tie = ranking.tied[k];
        rows.push_back({k == 0 ? "Tied" : "",
                        fmt::format("{} ms with {}", number_text(tie.time_ms),
                                    difference_text(info, tie.trial->point, winner.trial->point))});
    }
    if (ranking.tied.size() > ties_shown)
        rows.push_back({"", fmt::format("and {} more", ranking.tied.size() - ties_shown)});
    add_lines("Audit", {audit_text(standing)}, rows);
}

std::string example_text(const Trial& trial) {
    return shortened(headline(trial.measurement.message), message_width);
}

std::string ruling_text(const Trial& entry) {
    if (is_caught_elsewhere(entry)) return {};  // Its message says where, and for what.
    if (is_sometimes_wrong(entry)) return "right only sometimes, so it wins no campaign: ";
    return fmt::format("{} in the final: ", name_of(entry.measurement.status));
}

void add_failure_rows(const Campaign& campaign, std::vector<Row>& rows) {
    StatusCounts counts = count_statuses(campaign);
    const std::uint64_t tried = campaign.trials.size();
    const std::string space = campaign.info.space_size > tried ? " of " + space_size_text(campaign) : "";
    rows.push_back({"Tried", fmt::format("{}{}: {} ok, {} failed", count_text(tried), space,
                                         count_text(counts[0]), count_text(tried - counts[0]))});
    for (const FailureGroup& group : group_failures(campaign)) {
        const Status status = group.example->measurement.status;
        const std::uint64_t count = std::exchange(counts.at(static_cast<std::size_t>(status)), 0);
        if (count == 0) continue;
        rows.push_back({"", fmt::format("{} {}, such as: {}", count_text(count), name_of(status),
                                        example_text(*group.example))});
    }
    for (const Trial* trial : disqualified(campaign)) {
        rows.push_back({"Ruled out", fmt::format("{}: {}{}", configuration_text(campaign.info, trial->point),
                                                 ruling_text(*trial), example_text(*trial))});
    }
}

void add_unranked_row(const Campaign& campaign, std::vector<Row>& rows) {
    const std::uint64_t estimates = count_estimates(campaign);
    std::vector<std::string> parts;
    if (!campaign.info.outside.empty())
        parts.push_back(count_text(campaign.info.outside.size()) + " outside the current space");
    if (estimates > 0)
        parts.push_back(counted(estimates, "estimate") + ", neither timed in full nor verified");
    if (!parts.empty()) rows.push_back({"Not ranked", joined(parts)});
}

std::string no_winner_text(const Standing& standing) {
    if (standing.campaign->trials.empty()) return "none: no results yet";
    if (count_statuses(*standing.campaign)[0] == 0) return "none: no configuration is valid";
    if (standing.filtered) return "none: no valid configuration passes the filter";
    return "none: no valid configuration is left with a value for " + standing.ranking.objective.name;
}

std::string standing_text(const Standing& standing) {
    std::vector<Row> rows;
    if (standing.ranking.leaders.empty()) {
        rows.push_back({"Winner", no_winner_text(standing)});
    } else {
        add_winner_rows(standing, rows);
    }
    add_lines("Tolerance", tolerances(standing.campaign->info), rows);
    add_failure_rows(*standing.campaign, rows);
    add_unranked_row(*standing.campaign, rows);
    add_lines("Ended by", {ending_text(standing.campaign->info)}, rows);
    std::string text = printable(title_of(standing.campaign->info)) + "\n" + aligned(rows);
    if (standing.ranking.leaders.size() > 1)
        text += "\n" + aligned(entry_table(standing, standing.ranking.leaders));
    if (!standing.front.empty()) {
        const std::size_t shown =
            std::min(standing.front.size(), std::max(front_shown, standing.ranking.leaders.size()));
        text += fmt::format("\n  Pareto front: {}{}\n", counted(standing.front.size(), "configuration"),
                            shown < standing.front.size() ? ", all listed by `best --json`" : "");
        text += aligned(entry_table(standing, {standing.front.begin(), standing.front.begin() + shown}));
    }
    return text;
}

std::string portability_text(const Portability& portability) {
    const std::string problem = problem_text(portability.models.front()->info);
    const std::string title =
        printable(fmt::format("Portable choice{}{}", problem.empty() ? "" : ", " + problem,
                              portability.basis == Basis::provisional ? " (provisional)" : ""));
    if (!portability.choice) return title + "\n  None: no configuration was found valid on every model\n";
    std::vector<Row> rows{{"Worst-case loss", percent_text(portability.choice->worst_loss)}};
    for (std::size_t k = 0; k < portability.models.size(); ++k) {
        const CampaignRecord& info = portability.models[k]->info;
        const ModelLoss& transfer = portability.choice->transfers[k];
        const std::string audit = audit_text(info, audit_in(transfer.trial->measurement.extras));
        rows.push_back(
            {"On " + model_text(info.model), transfer_text(transfer) + (audit.empty() ? "" : "; " + audit)});
    }
    return fmt::format("{}\n  {}\n{}", title, printable(to_text(portability.choice->parameters)),
                       aligned(rows));
}

std::string entry_note(const Standing& standing, const Entry& entry) {
    const Ranking& ranking = standing.ranking;
    const auto same = [&](const Entry& other) { return other.trial->point == entry.trial->point; };
    std::vector<std::string> notes;
    if (!ranking.leaders.empty() && same(ranking.leaders.front())) notes.emplace_back("winner");
    if (std::ranges::any_of(ranking.tied, same)) notes.emplace_back("tied");
    if (ranking.baseline && same(*ranking.baseline)) notes.emplace_back("baseline");
    if (entry.retimed) notes.emplace_back("re-timed");
    if (entry.trial->measurement.cut_short) notes.emplace_back("cut short");
    return joined(notes);
}

}  // namespace

Standing standing_of(const Campaign& campaign, const Query& query) {
    return {&campaign, rank(campaign, query), pareto_front(campaign, query.filter), query.filter != nullptr,
            CampaignExtras(campaign)};
}

std::string space_size_text(const Campaign& campaign) {
    const Value* noted = find_value(campaign.info.notes, "space size");
    if (campaign.info.space_size >= INT64_MAX && noted != nullptr) return to_text(*noted);
    return count_text(std::max<std::uint64_t>(campaign.info.space_size, campaign.trials.size()));
}

std::string interval_text(const Entry& entry) {
    return std::isnan(entry.low_ms) ? "-" : number_text(entry.low_ms) + " to " + number_text(entry.high_ms);
}

std::string named_interval_text(const Entry& entry) {
    constexpr std::size_t samples_for_interval = 6;
    const std::size_t count = entry.trial->measurement.samples_ms.size();
    const std::string name =
        count < samples_for_interval ? counted(count, "sample") + " from" : "95% interval";
    return name + " " + interval_text(entry);
}

std::string time_text(const Entry& entry) {
    const std::string time = number_text(entry.time_ms) + " ms";
    return std::isnan(entry.low_ms) ? time : fmt::format("{} ({})", time, named_interval_text(entry));
}

std::string basis_text(const Standing& standing) {
    const Campaign& campaign = *standing.campaign;
    if (standing.ranking.basis == Basis::final) return "re-timed in the final";
    if (standing.ranking.basis == Basis::recorded) return "as recorded";
    if (!was_timed(campaign.leaders)) return "provisional: no final has run";
    return is_current(campaign, campaign.leaders) ? "provisional: from the search, not the final"
                                                  : "provisional: the final is out of date";
}

std::string transfer_text(const ModelLoss& transfer) {
    if (transfer.trial == nullptr) return "not measured";
    if (transfer.trial->measurement.status != Status::ok)
        return std::string(name_of(transfer.trial->measurement.status));
    return std::isnan(transfer.loss) ? "ruled out" : "+" + percent_text(transfer.loss);
}

NamedValues other_quantities(const Standing& standing, const Entry& entry) {
    const CampaignRecord& info = standing.campaign->info;
    NamedValues values;
    const auto add = [&](const std::string& name) {
        if (name != "time_ms") set_value(values, name, quantity(info, *entry.trial, name));
    };
    add(standing.ranking.objective.name);
    for (const Objective& objective : info.objectives) add(objective.name);
    for (const std::string& name : info.metrics) add(name);
    return values;
}

std::vector<Row> entry_table(const Standing& standing, const std::vector<Entry>& entries) {
    const CampaignRecord& info = standing.campaign->info;
    std::vector<Row> rows{{"#", "note", "time_ms", "95% interval"}};
    if (entries.empty()) return rows;
    for (const auto& named : other_quantities(standing, entries.front())) rows[0].push_back(named.first);
    std::vector<std::string> extras;
    for (const std::string& name : standing.extras.names()) {
        const auto has_it = [&](const Entry& entry) {
            return standing.extras.find(*entry.trial, name) != nullptr;
        };
        if (!is_audit_extra(name) && !is_profile_extra(standing, name) &&
            std::ranges::any_of(entries, has_it))
            extras.push_back(name);
    }
    rows[0].insert(rows[0].end(), extras.begin(), extras.end());
    std::vector<std::size_t> tunable;
    for (std::size_t k = 0; k < info.parameters.size(); ++k) {
        if (info.parameters[k].values.size() < 2) continue;
        tunable.push_back(k);
        rows[0].push_back(info.parameters[k].name);
    }
    for (const Entry& entry : entries) {
        Row row{std::to_string(rows.size()), entry_note(standing, entry), number_text(entry.time_ms),
                interval_text(entry)};
        for (const auto& named : other_quantities(standing, entry)) row.push_back(figure_text(named.second));
        for (const std::string& name : extras) {
            const Value* value = standing.extras.find(*entry.trial, name);
            row.push_back(value == nullptr ? "-" : figure_text(*value));
        }
        for (const std::size_t k : tunable)
            row.push_back(to_text(info.parameters[k].values[entry.trial->point[k]]));
        rows.push_back(std::move(row));
    }
    return rows;
}

std::string best_text(const std::vector<Standing>& standings, const std::vector<Portability>& portable) {
    std::vector<std::string> blocks;
    blocks.reserve(standings.size() + portable.size());
    for (const Standing& standing : standings) blocks.push_back(standing_text(standing));
    for (const Portability& portability : portable) blocks.push_back(portability_text(portability));
    return blocks.empty() ? "No campaign has started.\n" : joined(blocks, "\n");
}

}  // namespace tutti::detail
