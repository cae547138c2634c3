#pragma once

#include <memory>
#include <vector>

#include "backends/nvml.h"
#include "evaluation/loaded_configuration.h"

namespace tutti::detail {

/// Verifies and times configurations on one device, the same way for every backend.
class Evaluator {
public:
    Evaluator(const Job& job, const DeviceInfo& info, OpenDevices devices, WorkloadCache cache,
              Announce announce);

    /// A configuration's failure is in its measurement. A crash, or any failure to compute the expected
    /// outputs, is a DeviceError that belongs to the last step announced. A fault in the job is an
    /// InputError.
    Outcome evaluate(const Request& request);

private:
    /// Runs the action for a configuration that has not failed, and records its failure.
    template <class Action>
    void attempt(std::size_t position, Measurement& measurement, Action action);
    void sample_alone(LoadedConfiguration& configuration, Measurement& measurement, double best_ms);
    void sample_interleaved(const std::vector<std::unique_ptr<LoadedConfiguration>>& loaded,
                            std::vector<Measurement>& measurements);
    NamedValues assess(const Request& request);
    void conclude(LoadedConfiguration& configuration, Measurement& measurement);

    DeviceContext context_;
    WorkloadSupply supply_;
    Nvml sensors_;
    /// Runs out on a card that never recovers, so that waiting for it does not slow the whole search.
    int throttle_retries_left_;
};

}  // namespace tutti::detail
