#pragma once

#include "coordinator/coordinator.h"
#include "tuning/tuning.h"

namespace tutti::detail {

/// Sends Welcome and waits for every rank's Hello. One that stays silent gets an empty Hello and a warning.
/// Throws Interruption for a Fatal.
std::vector<Hello> greet(Transport& transport, std::optional<Job> job);

/// Runs the plan to its end, or to a stop or fault, and leaves the store complete. A job that is refused
/// before it starts throws instead, and leaves the store untouched.
RunEnding run_tuning(const Plan& plan, Transport& transport, Store& store,
                     const TuningSettings& settings = {});

}  // namespace tutti::detail
