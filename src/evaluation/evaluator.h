#pragma once

#include <map>
#include <memory>
#include <vector>

#include "backends/nvml.h"
#include "evaluation/loaded_configuration.h"
#include "evaluation/screening.h"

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
    Outcome work_ahead(const Request& request);
    /// Verifies it, unless a part of its grid shows that it loses. Gives the time that the part predicted.
    std::optional<double> screen_or_verify(const Request& request, LoadedConfiguration& configuration,
                                           Measurement& measurement);
    /// All or none skip it, so that their times can be compared.
    void skip_needless_restoring(const std::vector<std::unique_ptr<LoadedConfiguration>>& loaded,
                                 std::vector<Measurement>& measurements);
    /// Runs the action for a configuration that has not failed, and records its failure.
    template <class Action>
    void attempt(std::size_t position, Measurement& measurement, Action action);
    void sample_alone(LoadedConfiguration& configuration, Measurement& measurement, const Request& request);
    void sample_interleaved(const std::vector<std::unique_ptr<LoadedConfiguration>>& loaded,
                            std::vector<Measurement>& measurements);
    NamedValues assess(const Request& request);
    void conclude(LoadedConfiguration& configuration, Measurement& measurement);

    DeviceContext context_;
    WorkloadSupply supply_;
    Nvml sensors_;
    /// Runs out on a card that never recovers, so that waiting for it does not slow the whole search.
    std::map<std::string, Screening> screenings_;  ///< By the text of the constants.
    int throttle_retries_left_;
};

}  // namespace tutti::detail
