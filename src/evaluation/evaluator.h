#pragma once

#include <memory>

#include "backends/nvml.h"
#include "evaluation/entrant.h"

namespace tutti {

/// Verifies and times configurations on one device, the same way for every backend.
class Evaluator {
public:
    Evaluator(const Job& job, const DeviceInfo& info, std::unique_ptr<Device> device, Stash stash,
              Announce announce);

    /// A contender's failure is in its measurement. A crash, or any failure of the oracle, is a DeviceError
    /// that belongs to the last step announced. A fault in the job is an InputError.
    Outcome evaluate(const Request& request);

private:
    /// Runs the action for a contender that has not failed, and records its failure.
    template <class Action>
    void attempt(std::size_t contender, Measurement& measurement, Action action);
    void sample_alone(Entrant& entrant, Measurement& measurement, double best_ms);
    void sample_interleaved(const std::vector<std::unique_ptr<Entrant>>& entrants,
                            std::vector<Measurement>& measurements);
    void conclude(Entrant& entrant, Measurement& measurement);

    Workbench bench_;
    WorkloadSupply supply_;
    Nvml sensors_;
    /// Runs out on a card that never recovers, so that waiting for it does not slow the whole search.
    int throttle_retries_left_;
};

}  // namespace tutti
