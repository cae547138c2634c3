#pragma once

#include <functional>
#include <limits>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "job/job.h"
#include "space/space.h"
#include "store/results.h"

namespace tutti::detail {

inline constexpr double never = std::numeric_limits<double>::infinity();

/// What one campaign searches.
struct Problem {
    NamedValues constants;
    Space space;
    std::vector<std::int64_t> size;
    /// In a replay, the values of Job::metrics, which then have no formulas.
    std::function<std::vector<double>(Index)> recorded_metrics;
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
};

/// The plan for a prepared job.
Plan plan_for(Job job);

}  // namespace tutti::detail
