#pragma once

#include <cstdint>
#include <vector>

#include "strategies/strategy.h"

namespace tutti::detail {

/// Judges from the order of results whether a gain of 1% is still to be found.
class Convergence {
public:
    explicit Convergence(const std::vector<Parameter>& parameters);

    void record(Cost cost);
    void wait_anew() { quiet_results_ = 0; }
    /// The chance that none is left, from 0 to 1. docs/tuning.md says how it was calibrated.
    double sureness() const;
    /// Since the last such gain. Small gains add up to one.
    std::uint64_t quiet_results() const { return quiet_results_; }

private:
    double half_sure_after_;
    Cost last_gain_;
    std::uint64_t quiet_results_ = 0;
};

}  // namespace tutti::detail
