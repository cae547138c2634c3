#include "report/analysis/range_edges.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "report/analysis/effects.h"

namespace tutti::detail {
namespace {

/// Ascending. None for text, booleans, and lists such as 0, 1, 2 that likely number some choices.
std::vector<double> magnitudes_of(const Parameter& parameter) {
    std::vector<double> numbers;
    for (const Value& value : parameter.values) {
        const double number = to_number(value).value_or(not_measured);
        if (std::holds_alternative<bool>(value) || !(std::abs(number) < 1e15)) return {};
        numbers.push_back(number);
    }
    std::ranges::sort(numbers);
    if (numbers.size() < 2) return {};
    const bool counts_up = numbers.back() - numbers.front() + 1 == static_cast<double>(numbers.size());
    return counts_up && (numbers.front() == 0 || numbers.size() == 2) ? std::vector<double>() : numbers;
}

/// Two more terms of a list that ends at the edge.
std::vector<double> continuation(const std::vector<double>& list) {
    const double last = list.back();
    const double before = list[list.size() - 2];
    const double earlier = list.size() > 2 ? list[list.size() - 3] : not_measured;
    const double step = last - before;
    const double ratio = last / before;
    const auto is_near = [](double a, double b) { return std::abs(a - b) <= 1e-9 * std::abs(a); };
    if (is_near(step, before - earlier) && last + step > 0) return {last + step, last + 2 * step};
    if (ratio == 2 || ratio == 0.5 || is_near(ratio, before / earlier))
        return {last * ratio, last * ratio * ratio};
    return {};
}

/// The most that a block's size along this axis can be beside the winner's other axes.
double largest_value(const CampaignRecord& campaign, const Point& winner, std::size_t parameter) {
    const auto is_axis = [&](std::size_t k) { return campaign.parameters[k].name.starts_with("block_size"); };
    auto threads = static_cast<double>(campaign.model.attribute("max_threads_per_block"));
    if (!is_axis(parameter) || threads == 0) return 1e15;
    for (std::size_t k = 0; k < winner.size(); ++k) {
        if (k != parameter && is_axis(k))
            threads /= to_number(campaign.parameters[k].values[winner[k]]).value_or(1);
    }
    return threads;
}

std::optional<RangeEdge> range_edge(const Campaign& campaign, const Ranking& ranking, const Series& series,
                                    std::size_t k) {
    const Parameter& parameter = campaign.info.parameters[k];
    const Point& winner = ranking.winner()->trial->point;
    std::vector<double> list = magnitudes_of(parameter);
    const double own = to_number(parameter.values[winner[k]]).value_or(0);
    if (list.empty() || (own != list.front() && own != list.back()) || own <= 0) return std::nullopt;
    RangeEdge edge{k, own == list.back()};
    if (!edge.is_largest) std::ranges::reverse(list);
    for (const Entry& tie : ranking.tied) {
        if (tie.trial->point[k] != winner[k]) return std::nullopt;
    }

    std::vector<double> best(parameter.values.size(), not_measured);
    for (const auto& [trial, value] : series.samples) {
        double& known = best[trial->point[k]];
        if (std::isnan(known) || series.is_better(value, known)) known = value;
    }
    // The final's times are better than the search's, and are those that the reader sees.
    std::vector<bool> is_retimed(best.size());
    const Judge judge(campaign, ranking.objective);
    for (const Trial& entry : campaign.leaders.entries) {
        const std::size_t place = entry.point[k];
        const double value = judge.value(entry, /*retimed=*/true);
        if (ranking.basis != Basis::final || std::isnan(value)) continue;
        if (!is_retimed[place] || series.is_better(value, best[place])) best[place] = value;
        is_retimed[place] = true;
    }
    std::map<double, std::size_t> by_distance;
    for (std::size_t other = 0; other < best.size(); ++other) {
        if (other != winner[k] && !std::isnan(best[other]))
            by_distance[std::abs(to_number(parameter.values[other]).value_or(0) - own)] = other;
    }
    if (by_distance.empty()) return std::nullopt;
    const std::size_t neighbour = by_distance.begin()->second;
    edge.neighbour = parameter.values[neighbour];
    edge.gain = judge.ratio(best[winner[k]], best[neighbour]);
    if (!(edge.gain >= 1.01)) return std::nullopt;

    const bool is_whole = std::holds_alternative<std::int64_t>(parameter.values[winner[k]]);
    const double largest = largest_value(campaign.info, winner, k);
    const std::vector<double> terms = continuation(list);
    for (const double term : terms) {
        if (term <= 0 || term > largest || (is_whole && term != std::floor(term))) break;
        edge.next.push_back(is_whole ? Value(static_cast<std::int64_t>(term)) : Value(term));
    }
    const bool can_go_on =
        terms.empty() ? (edge.is_largest ? own < largest : !is_whole || own > 1) : !edge.next.empty();
    return can_go_on ? std::optional(edge) : std::nullopt;
}

}  // namespace

std::vector<RangeEdge> range_edges(const Campaign& campaign, const Ranking& ranking) {
    std::vector<RangeEdge> edges;
    if (ranking.winner() == nullptr) return edges;
    const Series series(campaign, ranking.objective);
    for (std::size_t k = 0; k < campaign.info.parameters.size(); ++k) {
        if (std::optional<RangeEdge> edge = range_edge(campaign, ranking, series, k))
            edges.push_back(std::move(*edge));
    }
    std::ranges::stable_sort(edges, std::greater<>(), &RangeEdge::gain);
    return edges;
}

}  // namespace tutti::detail
