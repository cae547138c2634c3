#pragma once

#include "strategies/classic/lanes.h"
#include "strategies/common/options.h"

// Descents to a local minimum, shared by the strategies that restart or perturb them.

namespace tutti::detail {

struct Climb {
    Neighbourhood neighbourhood = Neighbourhood::hamming;
    bool restart = true;             ///< Leave a parameter's other values at the first improvement.
    bool randomize = true;           ///< Shuffle the parameters in every sweep.
    std::vector<std::size_t> order;  ///< Of the parameters.
};

/// Reads `neighbor` and `restart`.
Climb read_climb(const Space& space, StrategyOptions& options, bool restart);

/// Changes one parameter at a time, until no such change improves.
Task climb(LaneSearch& search, Scored start, Climb settings);

/// The methods of `minimize`, which treat each list of values as an interval.
using Minimizer = Task (*)(LaneSearch& search, Scored start);

/// Reads `method`.
Minimizer read_minimizer(StrategyOptions& options);

}  // namespace tutti::detail
