#include <fmt/core.h>

#include <cmath>
#include <numeric>

#include "report/analysis/comparison.h"

namespace tutti::detail {
namespace {

std::string ratio_text(double b_over_a) {
    if (b_over_a == 1) return "the same time";
    return fmt::format("{} is {:.3f}x as fast", b_over_a > 1 ? "A" : "B", std::max(b_over_a, 1 / b_over_a));
}

std::string verdict_text(const Difference& difference) {
    constexpr std::array<const char*, 4> words{"beyond the noise", "beyond the noise", "within the noise",
                                               "noise unknown"};
    if (difference.verdict == NoiseVerdict::within_noise && difference.ratio() != 1)
        return fmt::format("neither is faster: B takes {:.3f}x A's time, within the noise",
                           difference.ratio());
    return ratio_text(difference.ratio()) + ", " + words.at(static_cast<std::size_t>(difference.verdict));
}

NamedValues winning_values(const Standing& side) {
    const Entry* winner = side.ranking.winner();
    return winner == nullptr ? NamedValues()
                             : values_at(side.campaign->info.parameters, winner->trial->point);
}

std::vector<Row> side_by_side(const Comparison& comparison) {
    std::vector<Row> rows;
    const auto both = [&](const std::string& label, const std::function<std::string(const Standing&)>& text) {
        rows.push_back({label, text(comparison.a), text(comparison.b), ""});
    };
    both("Campaign", [](const Standing& side) { return title_of(side.campaign->info); });
    both("Tried", [](const Standing& side) { return count_text(side.campaign->trials.size()); });
    both("Winner", [](const Standing& side) {
        return side.ranking.leaders.empty() ? "none" : time_text(side.ranking.leaders.front());
    });
    both("Basis", [](const Standing& side) { return std::string(name_of(side.ranking.basis)); });
    std::vector<std::string> names;
    for (const Standing* side : {&comparison.a, &comparison.b}) {
        for (const auto& named : winning_values(*side)) add_once(names, named.first);
    }
    for (const std::string& name : names) {
        both("  " + name, [&](const Standing& side) {
            const NamedValues values = winning_values(side);
            const Value* value = find_value(values, name);
            return value == nullptr ? "-" : to_text(*value);
        });
        if (rows.back()[1] != rows.back()[2]) rows.back()[3] = "differs";
    }
    const auto visitor = [](const std::optional<Entry>& entry) {
        return entry ? number_text(entry->time_ms) + " ms" : "no valid result";
    };
    rows.push_back(
        {"The other's winner", visitor(comparison.b_winner_in_a), visitor(comparison.a_winner_in_b)});
    return rows;
}

std::vector<Row> findings(const Comparison& comparison) {
    std::vector<Row> rows;
    if (!comparison.kernel_difference.empty())
        rows.push_back({"Kernels", "differ: " + comparison.kernel_difference});
    const std::string difference =
        problem_difference(comparison.a.campaign->info, comparison.b.campaign->info);
    if (!difference.empty()) rows.push_back({"Problems", "differ: " + difference});
    if (comparison.winners) rows.push_back({"Winners", verdict_text(*comparison.winners)});
    const auto& counts = comparison.verdicts;
    const std::uint64_t common = std::accumulate(counts.begin(), counts.end(), std::uint64_t{0});
    rows.push_back(
        {"Valid in both", counted(common, "configuration") +
                              (common > 0 ? "; in the median, " + ratio_text(comparison.median_ratio) : "")});
    if (common > 0) {
        rows.push_back(
            {"", fmt::format(
                     "{} faster in A, {} faster in B, {} within the noise, {} with no samples to judge by",
                     count_text(counts[0]), count_text(counts[1]), count_text(counts[2]),
                     count_text(counts[3]))});
    }
    if (comparison.fail_only_in_a + comparison.fail_only_in_b > 0) {
        rows.push_back(
            {"Failures", fmt::format("{} only in A, {} only in B", count_text(comparison.fail_only_in_a),
                                     count_text(comparison.fail_only_in_b))});
    }
    return rows;
}

}  // namespace

std::string comparison_text(const Comparison& comparison, const std::string& a_path,
                            const std::string& b_path) {
    std::vector<Row> sides = side_by_side(comparison);
    sides.insert(sides.begin(), {"", "A: " + a_path, "B: " + b_path});
    std::string text = aligned(sides, "") + "\n" + aligned(findings(comparison), "");
    if (comparison.largest.empty()) return text;
    std::vector<Row> rows{{"A ms", "B ms", "difference", "configuration"}};
    for (const Difference& one : comparison.largest) {
        rows.push_back({number_text(one.a.time_ms), number_text(one.b.time_ms), verdict_text(one),
                        configuration_text(comparison.a.campaign->info, one.a.trial->point)});
    }
    return text + "\nLargest differences\n" + aligned(rows);
}

}  // namespace tutti::detail
