#pragma once

#include <string>
#include <vector>

#include "replay/replay.h"

// Scores strategies by replaying recorded spaces through the coordinator.

namespace tutti::detail {

/// One campaign of a results file.
struct ContestTable {
    /// Throws InputError if the campaign has no valid time.
    ContestTable(std::string table_name, const std::string& path, const Results& one_campaign);

    std::string name;
    std::string kernel;  ///< Tables of one kernel serve as each other's priors.
    Replay replay;
    std::size_t size;
    double optimum_ms;
    double typical_seconds;  ///< Of a trial, compiling included.
};

struct Contest {
    enum class Prior { none, tuned, shuffled };

    std::vector<SearchSettings> searches;  ///< Their seed and budget are filled in for each run.
    std::uint64_t first_seed = 1;
    std::uint64_t seeds = 20;
    std::vector<std::uint64_t> at_evaluations;  ///< Ascending. The last is the budget.
    std::vector<double> at_seconds;
    std::uint32_t in_flight = 1;
    Prior prior = Prior::none;
    std::uint64_t prior_size = 220;
    std::size_t threads = 1;
};

/// Means over the seeds.
struct ContestResult {
    /// The optimum's time over the best time found, or 0: at each of `at_evaluations`, then of `at_seconds`.
    std::vector<double> scores;
    double seconds = 0;          ///< Simulated, to spend the budget.
    double ms_per_proposal = 0;  ///< Of CPU time, the coordinator's included.

    void add(const ContestResult& other, double weight);
};

/// A row for each of Contest::searches, with a column for each table.
using ContestResults = std::vector<std::vector<ContestResult>>;

/// Scores do not depend on the number of threads.
ContestResults run_contest(const Contest& contest, const std::vector<ContestTable>& tables);

}  // namespace tutti::detail
