#include "strategies/model/surrogate.h"

#include <algorithm>
#include <map>
#include <numbers>
#include <numeric>

#include "strategies/common/moves.h"
#include "strategies/model/ranks.h"

namespace tutti::detail {
namespace {

constexpr std::size_t most_candidates = 2560;
constexpr std::size_t surviving_candidates = 384;
constexpr std::size_t most_neighbours = 96;
constexpr std::size_t work_allowance = 120000000;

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

void Surrogate::prune_pool() {
    score_new_candidates();
    std::vector<std::size_t> kept(pool_.size());
    std::iota(kept.begin(), kept.end(), std::size_t{0});
    std::erase_if(kept, [&](std::size_t i) { return !history_.untried(pool_[i]) || std::isnan(scores_[i]); });
    std::ranges::stable_sort(kept, std::greater(), [&](std::size_t i) { return scores_[i]; });
    kept.resize(std::min(kept.size(), surviving_candidates));
    std::ranges::sort(kept);
    for (std::size_t i = 0; i < kept.size(); ++i) {
        pool_[i] = pool_[kept[i]];
        pool_features_[i].swap(pool_features_[kept[i]]);
    }
    pool_.resize(kept.size());
    pool_features_.resize(kept.size());
    posterior_->keep_candidates(kept);
    in_pool_ = {pool_.begin(), pool_.end()};
    climbed_.clear();
    scores_.clear();
}

void Surrogate::reset(const std::vector<Index>& trials, std::optional<std::size_t> changed_guess) {
    if (posterior_) prune_pool();
    if (changed_guess) {
        transfer_.set_guess(pool_features_, *changed_guess);
        transfer_.set_guess(trial_features_, *changed_guess);
    }
    std::map<Index, Features> encoded;
    for (std::size_t i = 0; i < trials_.size(); ++i) encoded[trials_[i]] = std::move(trial_features_[i]);
    trials_ = trials;
    const auto fresh = std::stable_partition(trials_.begin(), trials_.end(),
                                             [&](Index trial) { return encoded.contains(trial); });
    trial_features_.clear();
    for (auto trial = trials_.begin(); trial != fresh; ++trial)
        trial_features_.push_back(std::move(encoded[*trial]));
    std::ranges::move(encode({fresh, trials_.end()}), std::back_inserter(trial_features_));
}

std::size_t Surrogate::work_per_candidate() const {
    const std::size_t features = trial_features_.empty() ? 0 : trial_features_.front().size();
    const std::size_t compared_with = trials_.size() + transfer_.guesses() * Priors::results_kept;
    return 1000 + trials_.size() * trials_.size() + 3 * features * compared_with;
}

std::size_t Surrogate::affordable_candidates() const {
    return (work_allowance - std::min(work_, work_allowance)) / work_per_candidate();
}

float Surrogate::expected_target(const Features& features) const {
    return transfer_.guesses() > 0 ? transfer_.consensus(features) : encoding_.hunch(features);
}

std::vector<float> Surrogate::targets() const {
    std::vector<double> costs;
    costs.reserve(trials_.size());
    for (const Index trial : trials_) costs.push_back(history_.cost(trial).value_or(NAN));
    std::vector<float> scores = rank_scores(costs);
    for (std::size_t i = 0; i < scores.size(); ++i) scores[i] -= expected_target(trial_features_[i]);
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
    return fit_covariance(start, expected, samples, known, samples.size() < 100 ? 8 : 3);
}

void Surrogate::predict(const Covariance& covariance) {
    posterior_ = std::make_unique<Posterior>(covariance, most_trials, most_candidates);
    for (const Features& features : trial_features_) posterior_->add_trial(features);
    update_targets();
    posterior_->add_candidates(pool_features_);
    work_ += (trials_.size() + pool_.size()) * work_per_candidate();
}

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
    if (pool_.size() + candidates.size() > most_candidates) prune_pool();
    std::vector<Index> fresh;
    for (const Index index : candidates) {
        if (pool_.size() + fresh.size() == most_candidates) break;
        if (history_.untried(index) && in_pool_.insert(index).second) fresh.push_back(index);
    }
    if (fresh.empty()) return;
    std::vector<Features> features = encode(fresh);
    posterior_->add_candidates(features);
    work_ += fresh.size() * work_per_candidate();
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

std::vector<float> Surrogate::expected_efforts() const {
    // Below this, starting a trial costs more than the trial.
    constexpr double least_seconds = 0.05;
    std::vector<float> logarithms(trials_.size(), NAN);
    float sum = 0;
    float count = 0;
    for (std::size_t i = 0; i < trials_.size(); ++i) {
        const std::optional<double> seconds = history_.effort(trials_[i]);
        if (!seconds) continue;
        logarithms[i] = static_cast<float>(std::log(std::max(*seconds, least_seconds)));
        sum += logarithms[i];
        ++count;
    }
    if (count == 0) return std::vector<float>(pool_.size());
    for (float& logarithm : logarithms) logarithm = std::isnan(logarithm) ? 0 : logarithm - sum / count;
    return posterior_->means_for(logarithms);
}

void Surrogate::score_new_candidates() {
    if (scores_.size() == pool_.size()) return;
    const std::vector<float> efforts = expected_efforts();
    const std::span<const float> beliefs = posterior_->beliefs();
    float best = beliefs.empty() ? 0 : HUGE_VALF;
    for (std::size_t i = 0; i < beliefs.size(); ++i)
        best = std::min(best, beliefs[i] + expected_target(trial_features_[i]));
    const std::span<const float> means = posterior_->means();
    const std::span<const float> variances = posterior_->variances();
    for (std::size_t i = scores_.size(); i < pool_.size(); ++i) {
        const float gain = best - means[i] - expected_target(pool_features_[i]);
        scores_.push_back(acquisition_(gain, std::sqrt(std::max(variances[i], 1e-6F))) - efforts[i]);
    }
}

std::optional<Index> Surrogate::choose(Random& random) {
    const std::size_t climbing_steps =
        std::clamp<std::size_t>(affordable_candidates() / most_neighbours / 4, 1, 3);
    for (std::size_t step = 0;; ++step) {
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

}  // namespace tutti::detail
