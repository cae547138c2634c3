#pragma once

#include <functional>
#include <limits>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "job/job.h"
#include "space/space.h"
#include "store/results.h"

namespace tutti::detail {

class Store;

inline constexpr double never = std::numeric_limits<double>::infinity();

/// What one campaign searches.
struct Problem {
    NamedValues constants;
    Space space;
    std::vector<std::int64_t> size;
    /// In a replay, the values of Job::metrics, which then have no formulas.
    std::function<std::vector<double>(Index)> recorded_metrics;
    /// The value of the metric at this position, or nothing to use its formula. `known` is the formula's
    /// scope.
    std::function<std::optional<double>(std::size_t metric, const Scope& known, const Measurement&)>
        computed_metric;
};

/// Everything that the coordinator is asked to do.
struct Plan {
    Job job;
    JobRecord record;
    std::function<std::vector<Problem>(const Job&, const DeviceModel&)> problems;
    std::vector<std::shared_ptr<const Results>> priors;
    std::map<std::string, std::string> environment;
    bool is_measured = true;              ///< False if the workers answer with results known beforehand.
    std::uint32_t trials_per_device = 0;  ///< In flight at once; 0 keeps the compilers busy.
    /// May add results from elsewhere, which the search then resumes from. It gets the first device.
    std::function<void(const Plan&, const DeviceInfo&, Store&)> preload;
    /// Called whenever there may be new results.
    std::function<void(const Results&)> watch;
};

/// The plan for a prepared job.
Plan plan_for(Job job);

}  // namespace tutti::detail
