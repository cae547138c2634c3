#pragma once

#include <span>
#include <vector>

#include "strategies/common/priors.h"
#include "strategies/model/gaussian_process.h"

namespace tutti::detail {

/// A model of each source of priors. What it predicts for a configuration is a guess: one more feature, which
/// the search's own model trusts as far as its measurements bear it out.
class Transfer {
public:
    /// `encoding` must outlive it. `expected` is the covariance of its features before any results.
    Transfer(const Encoding& encoding, Covariance expected)
        : encoding_(encoding), expected_(std::move(expected)) {}

    /// Models one source that is new or has grown much. Returns which guess that adds or changes.
    std::optional<std::size_t> learn_one(Priors& priors);
    bool has_more_to_learn(const Priors& priors) const;

    std::size_t guesses() const { return models_.size(); }
    /// Sets one guess in each, or appends it.
    void set_guess(std::span<Features> list, std::size_t guess) const;
    /// The target to expect from the guesses alone.
    float consensus(const Features& features) const;
    /// The covariance to expect, guesses included: features tend to matter here as they did there.
    Covariance expected_covariance() const;
    /// Counterparts of the sources' best configurations.
    std::vector<Index> favourites() const;

private:
    struct Model {
        std::uint32_t source;
        std::size_t told;
        Covariance covariance;
        Regression regression;
        std::vector<Index> favourites;
    };

    std::optional<std::uint32_t> next_source(const Priors& priors) const;

    const Encoding& encoding_;
    Covariance expected_;
    std::vector<Model> models_;
};

}  // namespace tutti::detail
