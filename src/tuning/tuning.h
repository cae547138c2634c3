#pragma once

#include <functional>
#include <memory>

#include "coordinator/plan.h"
#include "protocol/node.h"
#include "tutti/progress.h"

namespace tutti::detail {

struct TuningSettings {
    std::string output;  ///< Empty keeps the results in memory.
    bool overwrite = false;
    std::function<void(const Progress&)> on_progress;
    /// Completes the job before it runs, in ways that its fingerprint does not cover. True if that changes
    /// it.
    std::function<bool(Job&)> adapt;
    /// Called on another thread for each model of device, while the workers start and before anything is
    /// stored. It throws to refuse the job. `is_compiled_here` tells whether rank 0 has the device's
    /// toolchain.
    std::function<void(const Job&, const DeviceInfo&, const std::vector<Problem>&, bool is_compiled_here)>
        vet;
    std::function<std::string()> signal_name;  ///< See RankRoles.
};

inline constexpr const char* nothing_was_valid = "no configuration was valid";

struct TuningOutcome {
    RunEnding end;
    std::shared_ptr<const Results> results;  ///< Null if the job never started.
};

/// Rank 0's part of one run: reads the priors, opens the results, and searches. It is done only with a
/// winner.
TuningOutcome tune_plan(Plan plan, Transport& transport, const TuningSettings& settings);

/// What is tuned, and by which workers: a job on real devices, or a recorded table.
struct Subject {
    std::function<std::unique_ptr<Worker>(Rank rank, Outbox& outbox)> start_worker;
    /// Called on rank 0 alone, since the others may not see the job's files. It ends in tune_plan.
    std::function<TuningOutcome(Transport& transport, const TuningSettings& settings)> tune;
};

/// One rank's part of one run. Every rank gets the same end, and rank 0 the results.
TuningOutcome tune_as_rank(const Subject& subject, const TuningSettings& settings, Link* link,
                           const std::stop_token& stop);

}  // namespace tutti::detail
