#pragma once

#include <functional>
#include <memory>

#include "protocol/transport.h"

namespace tutti {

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

}  // namespace tutti
