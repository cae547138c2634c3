#pragma once

#include <memory>
#include <unordered_set>
#include <vector>

#include "strategies/common/history.h"
#include "strategies/model/gaussian_process.h"
#include "strategies/model/transfer.h"

namespace tutti::detail {

/// How much a candidate is worth trying, from its predicted gain over the best so far and that gain's
/// deviation.
using Acquisition = float (*)(float gain, float deviation);

float expected_improvement(float gain, float deviation);

/// A model of a bounded set of trials, and a bounded pool of candidates that it ranks. Where the history has
/// efforts, it ranks by worth per second, which needs an acquisition that is a logarithm.
class Surrogate {
public:
    static constexpr std::size_t most_trials = 384;

    /// The references must outlive it.
    Surrogate(const Space& space, const History& history, const Encoding& encoding, const Transfer& transfer,
              Acquisition acquisition)
        : space_(space),
          history_(history),
          encoding_(encoding),
          transfer_(transfer),
          acquisition_(acquisition) {}

    /// Forgets the trials and the less promising candidates, and follows a guess that is new or has changed.
    /// `predict` must follow.
    void reset(const std::vector<Index>& trials, std::optional<std::size_t> changed_guess);
    Covariance fit(const Covariance& start, const Covariance& expected) const;
    void predict(const Covariance& covariance);

    /// Work is counted, not timed, so that a seed decides everything. This starts a new allowance of it.
    void renew_allowance() { work_ = 0; }
    std::size_t affordable_candidates() const;

    bool is_ready() const { return posterior_ != nullptr; }
    bool has_room() const { return trials_.size() < most_trials; }
    void add_trial(Index index);
    void add_candidates(const std::vector<Index>& candidates);
    void add_neighbours(Index index, Random& random);
    /// Takes in the results that its trials have got.
    void update_targets();
    /// The most promising untried candidate, after a short climb from the best in the pool.
    std::optional<Index> choose(Random& random);

private:
    std::vector<Features> encode(const std::vector<Index>& indices) const;
    /// Without this search's own results. The model learns how they differ from it.
    float expected_target(const Features& features) const;
    std::vector<float> targets() const;
    /// For each candidate, the logarithm of how many times the usual effort it should take.
    std::vector<float> expected_efforts() const;
    std::size_t work_per_candidate() const;
    void score_new_candidates();
    void prune_pool();

    const Space& space_;
    const History& history_;
    const Encoding& encoding_;
    const Transfer& transfer_;
    Acquisition acquisition_;
    std::unique_ptr<Posterior> posterior_;
    std::size_t work_ = 0;  ///< Roughly, in floating-point operations.

    std::vector<Index> trials_;
    std::vector<Features> trial_features_;
    std::vector<Index> pool_;
    std::vector<Features> pool_features_;
    std::vector<float> scores_;  ///< Of the first candidates; emptied when predictions change.
    std::unordered_set<Index> in_pool_;
    std::unordered_set<Index> climbed_;  ///< Their neighbours are in the pool.
};

}  // namespace tutti::detail
