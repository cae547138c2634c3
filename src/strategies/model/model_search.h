#pragma once

#include <memory>

#include "strategies/model/surrogate.h"

namespace tutti::detail {

struct ModelSettings {
    Encoding::Style style = Encoding::Style::hardware;
    Covariance::Shape shape = Covariance::Shape::matern52;
    std::optional<double> length_scale;  ///< Of every feature. Without it they are learned from the results.
    Acquisition acquisition = expected_improvement;
    std::size_t first_sample = 2;  ///< Results before the model takes over.
    /// It also takes over once so many trials have started.
    std::optional<std::size_t> most_blind_trials = 8;
    bool weighs_effort = false;    ///< Puts off what is slow to try.
    bool latin_hypercube = false;  ///< Else the first sample is uniform.
};

/// Bayesian optimisation that accounts for trials in flight and for priors, with bounded work in each call.
std::unique_ptr<Strategy> make_model_search(const StrategySetup& setup, const ModelSettings& settings);

}  // namespace tutti::detail
