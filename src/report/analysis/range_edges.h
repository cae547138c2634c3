#pragma once

#include <vector>

#include "report/analysis/ranking.h"

namespace tutti::detail {

/// The winner has a parameter's largest or smallest value, and results were still improving towards it.
struct RangeEdge {
    std::size_t parameter = 0;
    bool is_largest = false;
    Value neighbour;          ///< The nearest other value with a valid result.
    double gain = 1;          ///< How many times better the search's best is at the edge than there.
    std::vector<Value> next;  ///< How the list goes on; empty if it has no pattern.
};

/// The largest gain first.
std::vector<RangeEdge> range_edges(const Campaign& campaign, const Ranking& ranking);

}  // namespace tutti::detail
