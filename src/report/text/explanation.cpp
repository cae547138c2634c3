#include "report/text/explanation.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <functional>

#include "backends/traits.h"
#include "core/profile.h"
#include "report/analysis/campaigns.h"
#include "report/text/evidence.h"

namespace tutti::detail {
namespace {

std::string whole_text(double number) { return count_text(std::llround(std::clamp(number, 0.0, 1e18))); }
std::string share_text(double share) { return fmt::format("{:.0f}%", 100 * share); }
std::string megabytes_text(double bytes) { return fmt::format("{:.2f}", bytes / 1e6); }

struct FactRow {
    const char* name;
    const char* label;
    std::string (*text)(double);
};

const FactRow fact_rows[] = {{"registers", "registers", whole_text},
                             {"spill_bytes", "spills and stack, bytes", whole_text},
                             {"shared_bytes", "shared memory, bytes", whole_text},
                             {"dynamic_shared_bytes", "dynamic shared, bytes", whole_text},
                             {"occupancy", "occupancy", share_text},
                             {occupancy_limit_extra, "limited by", nullptr},
                             {"achieved_occupancy", "achieved occupancy", share_text},
                             {"waves", "waves of blocks", number_text},
                             {"dram_read_bytes", "DRAM read, MB", megabytes_text},
                             {"dram_write_bytes", "DRAM written, MB", megabytes_text},
                             {"l1_hit_rate", "L1 hit rate", share_text},
                             {"l2_hit_rate", "L2 hit rate", share_text},
                             {"bank_conflicts", "bank conflicts", whole_text},
                             {"instructions", "warp instructions", whole_text}};

Rival rival_of(const Standing& standing, std::string label, const Entry& entry) {
    NamedValues facts;
    for (const char* name : {"registers", "spill_bytes", "shared_bytes"}) {
        const double count = measured_quantity(entry.trial->measurement, name).value_or(not_measured);
        if (!std::isnan(count)) facts.emplace_back(name, static_cast<std::int64_t>(count));
    }
    for (auto& extra : standing.extras.of(*entry.trial)) {
        if (is_profile_extra(standing, extra.first)) facts.push_back(std::move(extra));
    }
    Load load(standing.campaign->info, entry, facts);
    return {std::move(label), entry, std::move(facts), std::move(load)};
}

std::string text_in(const NamedValues& values, std::string_view name) {
    const Value* value = find_value(values, name);
    return value == nullptr ? "" : to_text(*value);
}

/// Why a device on which nothing is busy has too little to do.
std::string idleness_text(const Rival& winner) {
    constexpr double launch_ms = 0.01;
    if (winner.entry.time_ms < launch_ms) return " It is so short that starting it takes much of its time.";
    if (const double waves = number_in(winner.facts, "waves"); waves < 0.5)
        return fmt::format(" Its grid fills only {} of the device; more blocks may help.", share_text(waves));
    const double occupancy = number_in(winner.facts, "occupancy");
    if (!(occupancy < 0.5)) return " It waits on memory, barriers or chains of dependent instructions.";
    return fmt::format(" Its occupancy of {}, limited by {}, leaves few warps to hide it.",
                       share_text(occupancy), text_in(winner.facts, occupancy_limit_extra));
}

std::string reach_text(const Load& load, const Usage& usage, const Peaks& peaks) {
    if (usage.key == "memory") {
        return fmt::format("it moves {} GB/s, {} of the {} GB/s measured on this device{}",
                           number_text(load.gb_per_s), share_text(usage.share), number_text(peaks.gb_per_s),
                           usage.share > 1.1 ? ", so much of its data stays in a cache" : "");
    }
    if (load.is_counted) return fmt::format("it reaches {} of that limit", share_text(usage.share));
    return fmt::format("it computes {} GFLOP/s, {} of the {} GFLOP/s measured on this device",
                       number_text(load.gflops), share_text(usage.share), number_text(load.roof_gflops));
}

std::string edge_text(const CampaignRecord& campaign, const Point& winner, const RangeEdge& edge) {
    const Parameter& parameter = campaign.parameters[edge.parameter];
    std::vector<std::string> next;
    next.reserve(edge.next.size());
    for (const Value& value : edge.next) next.push_back(to_text(value));
    if (next.empty()) next.emplace_back(edge.is_largest ? "larger values" : "smaller values");
    return fmt::format(
        "{}={} is the {} of its list, and its best is {:.2f}x better than that of {}: if the kernel allows, "
        "add {}.",
        parameter.name, to_text(parameter.values[winner[edge.parameter]]),
        edge.is_largest ? "largest" : "smallest", edge.gain, to_text(edge.neighbour), joined(next, " and "));
}

std::string peaks_text(const Peaks& peaks) {
    if (std::isnan(peaks.gb_per_s)) return {};
    return fmt::format(
        "{} GB/s; {} GFLOP/s in FP32{}", number_text(peaks.gb_per_s), number_text(peaks.fp32_gflops),
        std::isnan(peaks.fp64_gflops) ? "" : ", " + number_text(peaks.fp64_gflops) + " in FP64");
}

}  // namespace

Explanation::Explanation(const Results& results, const Standing& ranked, std::size_t runners_up)
    : standing(&ranked), edges(range_edges(*ranked.campaign, ranked.ranking)) {
    const Ranking& ranking = ranked.ranking;
    const Entry* winner = ranking.winner();
    if (winner == nullptr) return;
    if (winner->trial->device < results.devices.size())
        driver = results.devices[winner->trial->device].info.driver;
    const auto is_baseline = [&](const Entry& entry) {
        return ranking.baseline && entry.trial->point == ranking.baseline->trial->point;
    };
    rivals.push_back(rival_of(ranked, "winner", *winner));
    if (ranking.baseline && !is_baseline(*winner))
        rivals.push_back(rival_of(ranked, "baseline", *ranking.baseline));
    for (std::size_t k = 1; k < ranking.leaders.size() && k <= runners_up; ++k) {
        if (!is_baseline(ranking.leaders[k]))
            rivals.push_back(rival_of(ranked, fmt::format("#{}", k + 1), ranking.leaders[k]));
    }
}

const Rival* Explanation::baseline() const {
    return rivals.size() > 1 && rivals[1].label == "baseline" ? &rivals[1] : nullptr;
}

std::string bound_text(const Explanation& explanation) {
    if (explanation.rivals.empty() || explanation.rivals.front().load.usages.empty()) return {};
    const Rival& winner = explanation.rivals.front();
    const Load& load = winner.load;
    const Peaks peaks(explanation.standing->campaign->info);
    const std::optional<Usage> bound = load.bound();
    std::vector<Usage> others = load.usages;
    std::ranges::stable_sort(others, std::greater<>(), &Usage::share);
    if (!bound) {
        return fmt::format("No bound can be named{}: {}{}.", load.is_counted ? "" : " without counters",
                           load.is_counted ? "the device's bandwidth is unknown"
                                           : "by an estimate, " + reach_text(load, others.front(), peaks),
                           !load.is_counted && std::isnan(load.gflops)
                               ? "; --metric 'gflops=...' would add its arithmetic"
                               : "");
    }
    if (bound->key == "latency") {
        return fmt::format("The winner is bound by latency: its busiest part, {}, is at {} of its limit.{}",
                           others.front().name, share_text(bound->share), idleness_text(winner));
    }
    std::erase_if(others,
                  [&](const Usage& usage) { return usage.key == bound->key || usage.key == "issue"; });
    std::string text =
        fmt::format("The winner is {}bound by {}: {}{}.", load.is_counted ? "" : "probably ", bound->name,
                    load.is_counted ? "" : "by an estimate, ", reach_text(load, *bound, peaks));
    if (!others.empty())
        text += fmt::format(" Next among its parts: {}, at {}.", others.front().name,
                            share_text(others.front().share));
    return text;
}

std::string advantage_text(const Explanation& explanation) {
    const Rival* baseline = explanation.baseline();
    if (baseline == nullptr || explanation.standing->ranking.gain.verdict == Gain::Verdict::none) return {};
    const Rival& winner = explanation.rivals.front();
    std::vector<std::string> parts;
    // Only a saving that is a fair part of the baseline's time can be a cause.
    for (const Usage& before : baseline->load.usages) {
        const auto after = std::ranges::find(winner.load.usages, before.key, &Usage::key);
        if (!winner.load.is_counted || !baseline->load.is_counted || after == winner.load.usages.end())
            continue;
        const double left = after->share * winner.entry.time_ms / (before.share * baseline->entry.time_ms);
        if (before.share < 0.4 || !(left < 0.9)) continue;
        parts.push_back(
            before.key == "issue"
                ? fmt::format("runs {} fewer instructions", share_text(1 - left))
                : fmt::format("keeps {} busy for {} less time", before.name, share_text(1 - left)));
    }
    const auto both = [&](const char* name) {
        return std::pair(number_in(winner.facts, name), number_in(baseline->facts, name));
    };
    if (const auto [now, before] = both("bank_conflicts");
        now < before / 2 && before > both("instructions").second / 20)
        parts.push_back(fmt::format("has {} fewer bank conflicts", share_text(1 - now / before)));
    if (const auto [now, before] = both("spill_bytes"); now < before)
        parts.push_back(fmt::format("spills {} bytes instead of {}", now, before));
    const bool is_achieved = winner.load.is_counted && baseline->load.is_counted;
    if (const auto [now, before] = both(is_achieved ? "achieved_occupancy" : "occupancy");
        now > 1.25 * before)
        parts.push_back(
            fmt::format("has an occupancy of {} instead of {}", share_text(now), share_text(before)));
    return parts.empty() ? "" : "Against the baseline, it " + in_words(parts, "and") + ".";
}

std::string missing_text(const Explanation& explanation) {
    const auto is_counted = [](const Rival& rival) { return rival.load.is_counted; };
    if (std::ranges::all_of(explanation.rivals, is_counted)) return {};
    const CampaignRecord& info = explanation.standing->campaign->info;
    if (std::string lack = text_in(info.notes, counters_note); !lack.empty()) return lack;
    if (find_value(explanation.rivals.front().facts, array_bytes_extra) != nullptr || is_recorded(info))
        return {};
    if (info.model.backend == cpu_backend()) return "Host code gets no profile, so no bound is named.";
    return "The winner has no profile. For a kernel that is launched over a grid, tune again with --profile "
           "finalists to add one.";
}

std::vector<Row> findings(const Explanation& explanation) {
    std::vector<Row> rows;
    if (explanation.rivals.empty()) return rows;
    const CampaignRecord& info = explanation.standing->campaign->info;
    const auto add = [&](const char* label, const std::string& text) {
        if (!text.empty()) rows.push_back({label, text});
    };
    add("Bound", bound_text(explanation));
    add("Why", advantage_text(explanation));
    for (const RangeEdge& edge : explanation.edges)
        add("Edge", edge_text(info, explanation.rivals.front().entry.trial->point, edge));
    add("Peaks", peaks_text(Peaks(info)));
    add("Driver", explanation.driver);
    add("Compiler", info.compiler);
    add("Missing", missing_text(explanation));
    return rows;
}

std::vector<Row> rivals_table(const Explanation& explanation) {
    const std::vector<Rival>& rivals = explanation.rivals;
    std::vector<Row> rows;
    if (rivals.empty()) return rows;
    const auto add = [&](const std::string& label, const std::function<std::string(const Rival&)>& cell) {
        Row row{label};
        for (const Rival& rival : rivals) row.push_back(cell(rival));
        if (std::count(row.begin() + 1, row.end(), "-") < std::ssize(rivals)) rows.push_back(std::move(row));
    };
    const Standing& standing = *explanation.standing;
    const CampaignRecord& info = standing.campaign->info;
    add("", [](const Rival& rival) { return rival.label; });
    for (std::size_t k = 0; k < info.parameters.size(); ++k) {
        const auto position = [k](const Rival& rival) { return rival.entry.trial->point[k]; };
        if (std::ranges::count(rivals, position(rivals.front()), position) == std::ssize(rivals)) continue;
        add(info.parameters[k].name,
            [&](const Rival& rival) { return to_text(info.parameters[k].values[position(rival)]); });
    }
    add("time_ms", [](const Rival& rival) { return number_text(rival.entry.time_ms); });
    add("tied with the winner", [&](const Rival& rival) {
        const auto is_it = [&](const Entry& tie) { return tie.trial->point == rival.entry.trial->point; };
        return std::ranges::any_of(standing.ranking.tied, is_it) ? "yes" : "-";
    });
    for (const auto& named : other_quantities(standing, rivals.front().entry))
        add(named.first,
            [&](const Rival& rival) { return number_text(quantity(info, *rival.entry.trial, named.first)); });
    for (const FactRow& fact : fact_rows) {
        add(fact.label, [&](const Rival& rival) -> std::string {
            if (find_value(rival.facts, fact.name) == nullptr) return "-";
            return fact.text == nullptr ? text_in(rival.facts, fact.name)
                                        : fact.text(number_in(rival.facts, fact.name));
        });
    }
    const Load& shown = rivals.front().load;
    for (const Usage& usage : shown.usages) {
        const auto share_of = [&](const Rival& rival) {
            const auto own = std::ranges::find(rival.load.usages, usage.key, &Usage::key);
            // An estimate does not compare with a count.
            const bool is_known = own != rival.load.usages.end() && rival.load.is_counted == shown.is_counted;
            return is_known ? own->share : not_measured;
        };
        if (std::ranges::none_of(rivals, [&](const Rival& rival) { return share_of(rival) >= 0.005; }))
            continue;
        add((shown.is_counted ? "use of " : "estimated use of ") + usage.name, [&](const Rival& rival) {
            return std::isnan(share_of(rival)) ? "-" : share_text(share_of(rival));
        });
    }
    return rows;
}

std::string explanation_text(const std::vector<Explanation>& explanations) {
    std::vector<std::string> parts;
    for (const Explanation& explanation : explanations) {
        const Standing& standing = *explanation.standing;
        const CampaignRecord& info = standing.campaign->info;
        const Entry* winner = standing.ranking.winner();
        std::vector<Row> rows{
            {"Winner", winner == nullptr ? "none" : configuration_text(info, winner->trial->point)}};
        for (const std::string& weakness : weaknesses(info)) rows.push_back({"WARNING", weakness});
        if (const std::string caution = caution_text(standing); !caution.empty())
            rows.push_back({"Caution", caution});
        if (winner != nullptr) rows.push_back({"Time", time_text(*winner) + "; " + basis_text(standing)});
        if (winner != nullptr && standing.ranking.baseline) rows.push_back({"Gain", gain_text(standing)});
        for (Row& finding : findings(explanation)) rows.push_back(std::move(finding));
        parts.push_back(printable(title_of(info)) + "\n" + aligned(rows));
        if (winner != nullptr) parts.push_back(aligned(rivals_table(explanation)));
    }
    return joined(parts, "\n");
}

}  // namespace tutti::detail
