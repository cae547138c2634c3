#pragma once

#include "coordinator/coordinator.h"

namespace tutti {

/// A rank's report that ends the job, or a signal.
struct Interruption : std::runtime_error {
    explicit Interruption(const Fatal& fatal)
        : std::runtime_error(fatal.message), exit_code(fatal.exit_code) {}
    int exit_code;
};

/// Sends Welcome and waits for every rank's Hello. One that stays silent gets an empty Hello and a warning.
std::vector<Hello> greet(Transport& transport, std::optional<Job> job, const Warn& warn);

/// Runs the plan to its end, or to a signal or fault, and leaves the store complete. A job that is refused
/// before it starts throws instead, and leaves the store untouched.
RunEnding run_tuning(const Plan& plan, Transport& transport, Store& store, ProgressLine* progress = nullptr);

}  // namespace tutti
