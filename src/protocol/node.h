#pragma once

#include <functional>
#include <memory>

#include "core/error.h"
#include "protocol/transport.h"

namespace tutti {

/// Carries a Fatal out of RankRoles::coordinate, with its ending.
struct Interruption : std::runtime_error {
    explicit Interruption(const Fatal& fatal) : std::runtime_error(fatal.message), ending(fatal.ending) {}
    Ending ending;
};

Fatal fatal_for(const std::exception& error);
int exit_code_of(Ending ending);

/// What one rank does in a job.
struct RankRoles {
    /// Every rank runs a worker.
    std::function<std::unique_ptr<Worker>(Rank rank, Outbox& outbox)> start_worker;
    /// Rank 0 also runs this, and its result is the exit code of every rank.
    std::function<int(Transport& transport)> coordinate;
};

/// Runs this process as one rank, under a launcher or alone, and returns the job's exit code.
/// A signal, or an exception on another rank, reaches the coordinator as a Fatal.
/// Rank 0 prints what `coordinate` throws; no other rank prints anything.
int run_rank(const RankRoles& roles);

/// Takes part in the job only to end it with this error, so that it is printed once and no rank waits.
int refuse_on_all_ranks(const InputError& error);

}  // namespace tutti
