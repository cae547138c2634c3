#pragma once

#include <functional>

#include "evaluation/workload.h"

namespace tutti::detail {

/// Whether it is worth asking, and fairly safe: integers that are updated in place tend to be counters,
/// indices and flags, which steer a second launch wrong.
bool updates_only_floats(const Job& job, const Workload& workload);

/// Whether a launch takes as long on the values that `age` leaves in the arrays as on fresh ones. Both sets
/// are copied in before each launch, so that the caches favour neither. `time_launch` gives milliseconds.
bool time_ignores_values(const Job& job, const Workload& workload, Device& device,
                         const std::function<void()>& age, const std::function<double()>& time_launch);

}  // namespace tutti::detail
