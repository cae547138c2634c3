#include "strategies/surrogate.h"

#include <algorithm>
#include <numbers>
#include <numeric>

#include "strategies/moves.h"
#include "strategies/ranks.h"

namespace tutti {
namespace {

constexpr std::size_t most_candidates = 2560;
constexpr std::size_t surviving_candidates = 384;
constexpr std::size_t most_neighbours = 96;
constexpr int climbing_steps = 3;

}  // namespace

float expected_improvement(float gain, float deviation) {
    constexpr float peak_density = 0.39894F;
    const float z = gain / deviation;
    // As a logarithm, so that hopeless candidates are still told apart.
    if (z < -4) return std::log(deviation / (z * z + 3) * peak_density) - z * z / 2;
    const float below_best = std::erfc(-z / std::numbers::sqrt2_v<float>) / 2;
    return std::log(deviation * (z * below_best + peak_density * std::exp(-z * z / 2)));
}

std::vector<Features> Surrogate::encode(const std::vector<Index>& indices) const {
    std::vector<Features> list;
    list.reserve(indices.size());
    for (const Index index : indices) list.push_back(encoding_.encode(space_.point(index)));
    for (std::size_t guess = 0; guess < transfer_.guesses(); ++guess) transfer_.set_guess(list, guess);
    return list;
}

void Surrogate::reset(const std::vector<Index>& trials) {
    if (posterior_) score_new_candidates();
    trials_ = trials;
    trial_features_ = encode(trials);

    std::vector<std::size_t> order(scores_.size());
    std::iota(order.begin(), order.end(), std::size_t{0});
    std::ranges::stable_sort(order, std::greater(), [&](std::size_t i) { return scores_[i]; });
    order.resize(std::min(order.size(), surviving_candidates));
    const std::vector<Index> old_pool = std::exchange(pool_, {});
    std::vector<Features> old_features = std::exchange(pool_features_, {});
    for (const std::size_t i : order) {
        pool_.push_back(old_pool[i]);
        pool_features_.push_back(std::move(old_features[i]));
    }
    in_pool_ = {pool_.begin(), pool_.end()};
    climbed_.clear();
    scores_.clear();
}

void Surrogate::update_guess(std::size_t guess) { transfer_.set_guess(pool_features_, guess); }

std::vector<float> Surrogate::targets() const {
    std::vector<double> costs;
    costs.reserve(trials_.size());
    for (const Index trial : trials_) costs.push_back(history_.cost(trial).value_or(NAN));
    std::vector<float> scores = rank_scores(costs);
    for (std::size_t i = 0; i < scores.size(); ++i) scores[i] -= transfer_.consensus(trial_features_[i]);
    return scores;
}

Covariance Surrogate::fit(const Covariance& start, const Covariance& expected) const {
    const std::vector<float> all = targets();
    std::vector<Features> samples;
    std::vector<float> known;
    for (std::size_t i = 0; i < all.size(); ++i) {
        if (std::isnan(all[i])) continue;
        samples.push_back(trial_features_[i]);
        known.push_back(all[i]);
    }
    return fit_covariance(start, expected, samples, known, samples.size() < 100 ? 8 : 4);
}

void Surrogate::predict(const Covariance& covariance) {
    posterior_ = std::make_unique<Posterior>(covariance, most_trials, most_candidates);
    for (const Features& features : trial_features_) posterior_->add_trial(features);
    update_targets();
    posterior_->add_candidates(pool_features_);
}

bool Surrogate::has_room() const { return trials_.size() < most_trials && pool_.size() < most_candidates; }

void Surrogate::add_trial(Index index) {
    if (trials_.size() == most_trials) return;
    trials_.push_back(index);
    const auto place = static_cast<std::size_t>(std::ranges::find(pool_, index) - pool_.begin());
    trial_features_.push_back(place < pool_.size() ? pool_features_[place] : encode({index}).front());
    posterior_->add_trial(trial_features_.back());
    scores_.clear();
}

void Surrogate::update_targets() {
    posterior_->set_targets(targets());
    scores_.clear();
}

void Surrogate::add_candidates(const std::vector<Index>& candidates) {
    std::vector<Index> fresh;
    for (const Index index : candidates) {
        if (pool_.size() + fresh.size() == most_candidates) break;
        if (history_.untried(index) && in_pool_.insert(index).second) fresh.push_back(index);
    }
    if (fresh.empty()) return;
    std::vector<Features> features = encode(fresh);
    posterior_->add_candidates(features);
    pool_.insert(pool_.end(), fresh.begin(), fresh.end());
    std::ranges::move(features, std::back_inserter(pool_features_));
}

void Surrogate::add_neighbours(Index index, Random& random) {
    if (!climbed_.insert(index).second) return;
    const Point point = space_.point(index);
    std::vector<Index> neighbours;
    for (const std::size_t axis : axes_of(space_)) {
        const std::vector<Index> line = along_axis(space_, point, axis, Neighbourhood::hamming, random);
        neighbours.insert(neighbours.end(), line.begin(), line.end());
    }
    // Restrictions may tie parameters so that none can change alone.
    for (int i = 0; i < 8; ++i) neighbours.push_back(mutate(space_, index, 2, random));
    std::ranges::shuffle(neighbours, random);
    neighbours.resize(std::min(neighbours.size(), most_neighbours));
    add_candidates(neighbours);
}

void Surrogate::score_new_candidates() {
    const std::span<const float> beliefs = posterior_->beliefs();
    float best = beliefs.empty() ? 0 : HUGE_VALF;
    for (std::size_t i = 0; i < beliefs.size(); ++i)
        best = std::min(best, beliefs[i] + transfer_.consensus(trial_features_[i]));
    const std::span<const float> means = posterior_->means();
    const std::span<const float> variances = posterior_->variances();
    for (std::size_t i = scores_.size(); i < pool_.size(); ++i) {
        const float gain = best - means[i] - transfer_.consensus(pool_features_[i]);
        scores_.push_back(acquisition_(gain, std::sqrt(std::max(variances[i], 1e-6F))));
    }
}

std::optional<Index> Surrogate::choose(Random& random) {
    for (int step = 0;; ++step) {
        score_new_candidates();
        std::optional<Index> chosen;
        float top = -HUGE_VALF;
        for (std::size_t i = 0; i < pool_.size(); ++i) {
            if (scores_[i] > top && history_.untried(pool_[i])) {
                top = scores_[i];
                chosen = pool_[i];
            }
        }
        if (!chosen || step == climbing_steps || climbed_.contains(*chosen)) return chosen;
        add_neighbours(*chosen, random);
    }
}

}  // namespace tutti
