#pragma once

#include "coordinator/coordinator.h"
#include "tuning/tuning.h"

namespace tutti::detail {

/// A cold node can take long to load its driver.
inline constexpr double shortest_wait_for_hello = 120;

/// A rank that stays silent for that many seconds gets an empty Hello and a warning. Throws Interruption for
/// a Fatal.
std::vector<Hello> await_hellos(Transport& transport, double patience = shortest_wait_for_hello);
/// Sends Welcome, and awaits every rank's Hello.
std::vector<Hello> greet(Transport& transport, std::optional<Job> job);

/// Runs the plan to its end, or to a stop or fault, and leaves the store complete. A job that is refused
/// before it starts throws instead, and leaves the store untouched.
RunEnding run_tuning(Plan& plan, Transport& transport, Store& target, const TuningSettings& settings = {});

}  // namespace tutti::detail
