#pragma once

#include "tuning/tuning.h"

namespace tutti::detail {

struct ReplaySettings {
    std::string table;                     ///< Results in any format that can be imported.
    std::optional<std::uint64_t> workers;  ///< Simulated devices for each model.
    std::optional<double> speed;           ///< Really sleep the recorded durations, divided by this.
    std::function<void(Job&)> adjust;      ///< Sets the strategy, budgets and objectives.
    std::vector<std::string> metrics;      ///< Each NAME=EXPRESSION is added to the table.
};

/// Recorded results in place of a job. A lone rank runs under a simulated clock unless a speed is given.
Subject replay_subject(const ReplaySettings& settings);

}  // namespace tutti::detail
