#pragma once

#include <cmath>
#include <functional>

#include "strategies/strategy.h"

namespace tutti::detail {

/// Parameters p0, p1, ... with the values 1 to `values`.
inline std::vector<Parameter> grid_parameters(std::size_t count, std::int64_t values) {
    std::vector<Parameter> parameters(count);
    for (std::size_t i = 0; i < count; ++i) {
        parameters[i].name = "p" + std::to_string(i);
        for (std::int64_t value = 1; value <= values; ++value) parameters[i].values.emplace_back(value);
    }
    return parameters;
}

inline Space grid(std::size_t count, std::int64_t values) { return {grid_parameters(count, values), {}, {}}; }

/// 0 where each parameter has its third value.
inline double bowl(const Point& point) {
    double sum = 0;
    for (const std::uint32_t place : point) sum += std::abs(place - 2.0);
    return sum;
}

inline StrategySetup budgeted(const std::string& name, const Space& space, std::uint64_t seed = 1,
                              NamedValues options = {}) {
    return {.name = name, .space = space, .seed = seed, .has_budget = true, .options = std::move(options)};
}

/// One trial at a time. Returns them in order.
inline std::vector<Index> search_serially(Strategy& strategy, const Space& space, std::size_t evaluations,
                                          const std::function<Cost(const Point&)>& cost = bowl) {
    std::vector<Index> tried;
    while (tried.size() < evaluations) {
        const Proposal proposal = strategy.ask(1);
        if (proposal.done) break;
        tried.push_back(proposal.candidates.at(0));
        strategy.tell(tried.back(), cost(space.point(tried.back())));
    }
    return tried;
}

inline double best_in_bowl(const Space& space, const std::vector<Index>& tried) {
    double best = HUGE_VAL;
    for (const Index index : tried) best = std::min(best, bowl(space.point(index)));
    return best;
}

}  // namespace tutti::detail
