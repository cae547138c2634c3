#pragma once

#include <set>
#include <string>
#include <vector>

#include "coordinator/plan.h"
#include "strategies/strategy.h"

namespace tutti::detail {

/// Turns one campaign's measurements into metrics and costs.
class Scorer {
public:
    /// `warned` holds the metrics that have raised, in any campaign.
    Scorer(const Job& job, const Problem& problem, const DeviceModel& model, std::set<std::string>& warned);

    /// One for each of Job::metrics, as if the device had been `slowness` times faster. NaN where one raises.
    std::vector<double> metrics(Index index, const Measurement& measurement, double slowness = 1) const;
    /// By the objective at this position. Nothing if the configuration failed or has no value of it.
    Cost cost(Index index, const Measurement& measurement, double slowness, std::size_t objective = 0) const;

private:
    const Job& job_;
    const Problem& problem_;
    mutable Scope scope_;  ///< Refilled for each measurement, which is cheaper than making one.
    std::set<std::string>& warned_;
};

/// The cost of a value of this objective; nothing for NaN.
Cost cost_of(double value, const Objective& objective);

}  // namespace tutti::detail
