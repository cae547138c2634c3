#include "coordinator/campaign/convergence.h"

#include <algorithm>
#include <cmath>

namespace tutti::detail {
namespace {

/// The more ways there are to change a configuration, the longer a search needs to look around its best.
double quiet_results_for_even_odds(const std::vector<Parameter>& parameters) {
    constexpr std::size_t most_counted_values = 64;
    double changes = 0;
    for (const Parameter& parameter : parameters)
        changes += static_cast<double>(std::min(parameter.values.size(), most_counted_values)) - 1;
    return 5 * std::sqrt(std::max(changes / 48, 1.0));
}

}  // namespace

Convergence::Convergence(const std::vector<Parameter>& parameters)
    : half_sure_after_(quiet_results_for_even_odds(parameters)) {}

void Convergence::record(Cost cost) {
    if (cost && (!last_gain_ || *cost < *last_gain_ - 0.01 * std::abs(*last_gain_))) {
        last_gain_ = cost;
        quiet_results_ = 0;
    } else if (last_gain_) {
        ++quiet_results_;
    }
}

double Convergence::sureness() const {
    // Waits for a gain have a heavy tail: each doubling of the wait only halves the doubt.
    const auto quiet = static_cast<double>(quiet_results_);
    return quiet / (quiet + half_sure_after_);
}

}  // namespace tutti::detail
