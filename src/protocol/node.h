#pragma once

#include <functional>
#include <memory>
#include <stop_token>

#include "core/error.h"
#include "protocol/link.h"
#include "protocol/transport.h"

namespace tutti::detail {

/// Carries a Fatal out of RankRoles::coordinate.
struct Interruption : std::runtime_error {
    explicit Interruption(const Fatal& fatal) : std::runtime_error(fatal.message), ending(fatal.ending) {}
    Ending ending;
};

Fatal fatal_for(const std::exception& error);

/// What one rank does in a run.
struct RankRoles {
    /// Every rank runs a worker.
    std::function<std::unique_ptr<Worker>(Rank rank, Outbox& outbox)> start_worker;
    /// Rank 0 also runs this. What it returns or throws is how the run ends on every rank.
    std::function<RunEnding(Transport& transport)> coordinate;
    /// The name of the signal behind a request to stop, if there is one. May be null.
    std::function<std::string()> signal_name;
};

/// Runs the calling thread as one rank; with no link, as the only one. A request to stop, or an exception
/// on any rank, reaches the coordinator as a Fatal.
RunEnding run_rank(const RankRoles& roles, Link* link, const std::stop_token& stop);

}  // namespace tutti::detail
