#include "strategies/model/ranks.h"

#include <algorithm>
#include <cmath>

namespace tutti::detail {

std::vector<float> rank_scores(std::span<const double> costs) {
    std::vector<std::size_t> order;
    for (std::size_t i = 0; i < costs.size(); ++i) {
        if (!std::isnan(costs[i])) order.push_back(i);
    }
    std::ranges::sort(order, {}, [&](std::size_t i) { return costs[i]; });

    const auto count = static_cast<double>(order.size());
    std::vector<float> scores(costs.size(), NAN);
    for (std::size_t first = 0, end = 0; first < order.size(); first = end) {
        while (end < order.size() && costs[order[end]] == costs[order[first]]) ++end;
        // The power spreads out the best, whose order matters most.
        const double score = std::pow(static_cast<double>(first + end) / 2 / count, 0.7);
        for (std::size_t tied = first; tied < end; ++tied) scores[order[tied]] = static_cast<float>(score);
    }
    double mean = 0;
    for (const std::size_t i : order) mean += scores[i] / count;
    double variance = 1e-6;
    for (const std::size_t i : order) variance += (scores[i] - mean) * (scores[i] - mean) / count;
    for (const std::size_t i : order)
        scores[i] = static_cast<float>((scores[i] - mean) / std::sqrt(variance));
    return scores;
}

}  // namespace tutti::detail
