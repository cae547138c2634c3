#pragma once

#include <memory>
#include <span>
#include <vector>

#include "strategies/model/encoding.h"

namespace tutti::detail {

/// How alike the results of two configurations are expected to be.
struct Covariance {
    enum class Shape { matern32, matern52, rbf };

    Shape shape = Shape::matern52;
    std::vector<float> weights;  ///< Per feature: 1 / length scale^2.
    float amplitude = 1;
    float noise = 0.02F;
    /// The last features are guesses at the result itself. It follows each with a slope of this variance.
    std::size_t guesses = 0;
    float slope_variance = 0;
};

/// Takes `steps` steps from `start` towards the covariance that best explains the targets, while staying near
/// `expected` where they say little. A step costs samples^3.
Covariance fit_covariance(const Covariance& start, const Covariance& expected,
                          std::span<const Features> samples, std::span<const float> targets, int steps);

/// The mean of a Gaussian process, for any configuration.
class Regression {
public:
    Regression() = default;
    Regression(Covariance covariance, std::vector<Features> samples, std::span<const float> targets);

    /// Features past the covariance's own are ignored.
    std::vector<float> predict(std::span<const Features> queries) const;

private:
    Covariance covariance_;
    std::vector<Features> samples_;
    std::vector<float> coefficients_;
};

/// A Gaussian process that keeps its predictions for a list of candidates up to date. A new trial costs
/// trials * candidates, and a new candidate trials^2.
class Posterior {
public:
    Posterior(const Covariance& covariance, std::size_t most_trials, std::size_t most_candidates);
    ~Posterior();

    /// Until it has a target, a trial is believed to turn out as predicted: it lowers variances and moves no
    /// mean.
    void add_trial(const Features& features);
    /// One for each trial, in their order; NaN for those in flight. Targets may change between calls.
    void set_targets(std::span<const float> targets);
    void add_candidates(std::span<const Features> candidates);
    /// Drops all others. `places` ascend.
    void keep_candidates(std::span<const std::size_t> places);

    std::span<const float> means() const;
    /// The means for another quantity, which has a target for each trial. Those in flight are ignored.
    std::vector<float> means_for(std::span<const float> targets) const;
    std::span<const float> variances() const;
    /// Each trial's target, or what it is believed to be.
    std::span<const float> beliefs() const;

private:
    struct State;
    std::unique_ptr<State> state_;
};

}  // namespace tutti::detail
