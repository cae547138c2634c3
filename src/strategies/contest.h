#pragma once

#include <string>
#include <vector>

#include "strategies/strategy.h"

// Scores strategies on spaces in which every result is known.

namespace tutti {

struct KnownSpace {
    std::string name;
    std::string kernel;  ///< Spaces of one kernel serve as each other's priors.
    Space space;
    std::vector<Cost> times;      ///< By index. At least one is a time, and all times are above 0.
    std::vector<double> seconds;  ///< What each trial took, compiling included. Above 0.
};

struct Contest {
    enum class Prior { none, tuned, shuffled };

    std::vector<StrategySetup> entrants;  ///< Their space, seed and budget are filled in for each run.
    std::uint64_t first_seed = 1;
    std::uint64_t seeds = 20;
    std::vector<std::uint64_t> at_evaluations;  ///< Ascending, and not empty.
    std::vector<double> at_seconds;             ///< Ascending.
    std::size_t in_flight = 1;
    Prior prior = Prior::none;
    std::uint64_t prior_size = 220;
    std::size_t threads = 1;
};

/// Means over the seeds.
struct Showing {
    /// The optimum's time over the best time found, or 0 if none: at each of `at_evaluations`, then of
    /// `at_seconds`.
    std::vector<double> scores;
    double seconds = 0;          ///< Simulated, to finish the last of `at_evaluations`.
    double ms_per_proposal = 0;  ///< Of this process's CPU time.

    void add(const Showing& other, double weight);
};

/// One row for each entrant, with a column for each space. Scores do not depend on the number of threads.
std::vector<std::vector<Showing>> run_contest(const Contest& contest, const std::vector<KnownSpace>& spaces);

}  // namespace tutti
