#include "strategies/model/transfer.h"

#include <algorithm>

#include "strategies/model/ranks.h"

namespace tutti::detail {
namespace {

constexpr std::size_t most_sources = 6;
constexpr std::size_t fewest_results = 8;
constexpr std::size_t favourites_per_source = 24;
constexpr std::size_t fitted_results = 128;
constexpr int fitting_steps = 8;

constexpr float guess_range = 4;  ///< Of rank scores. Features span about 1.
// Results are expected to follow the guesses, but not following them at all is little over a deviation away.
constexpr float expected_slope = 0.7F;
constexpr float slope_variance = 0.3F;

Covariance fit_to_subset(const Covariance& start, const Covariance& expected,
                         const std::vector<Features>& samples, const std::vector<float>& targets) {
    const std::size_t count = std::min(samples.size(), fitted_results);
    std::vector<Features> subset;
    std::vector<float> subset_targets;
    for (std::size_t i = 0; i < count; ++i) {
        subset.push_back(samples[i * samples.size() / count]);
        subset_targets.push_back(targets[i * samples.size() / count]);
    }
    return fit_covariance(start, expected, subset, subset_targets, fitting_steps);
}

}  // namespace

std::optional<std::uint32_t> Transfer::next_source(const Priors& priors) const {
    std::optional<std::uint32_t> next;
    double most_growth = 1.3;
    for (const auto& [number, source] : priors.sources()) {
        const auto model = std::ranges::find(models_, number, &Model::source);
        const bool is_new = model == models_.end();
        if (source.told < fewest_results || (is_new && models_.size() == most_sources)) continue;
        const double growth =
            static_cast<double>(source.told) / static_cast<double>(is_new ? 1 : model->told);
        if (growth > most_growth) {
            most_growth = growth;
            next = number;
        }
    }
    return next;
}

bool Transfer::has_more_to_learn(const Priors& priors) const { return next_source(priors).has_value(); }

std::optional<std::size_t> Transfer::learn_one(Priors& priors) {
    const std::optional<std::uint32_t> number = next_source(priors);
    if (!number) return std::nullopt;
    const std::size_t guess = std::ranges::find(models_, *number, &Model::source) - models_.begin();
    if (guess == models_.size()) models_.push_back({*number, 0, expected_});
    Model& model = models_[guess];
    const Priors::Source& source = priors.sources().at(*number);
    model.told = source.told;

    std::vector<Features> samples;
    std::vector<double> costs;
    for (const auto* results : {&source.best, &source.others}) {
        for (const Priors::Result& result : *results) {
            samples.push_back(encoding_.encode(result.configuration));
            costs.push_back(result.cost);
        }
    }
    const std::vector<float> targets = rank_scores(costs);
    model.covariance = fit_to_subset(model.covariance, expected_, samples, targets);
    model.regression = Regression(model.covariance, std::move(samples), targets);

    model.favourites.clear();
    for (std::size_t i = 0; i < std::min(source.best.size(), favourites_per_source); ++i) {
        model.favourites.push_back(priors.counterpart(source.best[i].configuration));
    }
    return guess;
}

void Transfer::set_guess(std::span<Features> list, std::size_t guess) const {
    const std::size_t place = expected_.weights.size() + guess;
    const std::vector<float> predictions = models_[guess].regression.predict(list);
    for (std::size_t i = 0; i < list.size(); ++i) {
        list[i].resize(std::max(list[i].size(), place + 1));
        list[i][place] = predictions[i] / guess_range;
    }
}

float Transfer::consensus(const Features& features) const {
    float sum = 0;
    for (std::size_t f = expected_.weights.size(); f < features.size(); ++f) sum += features[f];
    return models_.empty() ? 0 : expected_slope * guess_range * sum / static_cast<float>(models_.size());
}

Covariance Transfer::expected_covariance() const {
    Covariance covariance = expected_;
    if (models_.empty()) return covariance;
    const auto count = static_cast<float>(models_.size());
    for (const Model& model : models_) {
        for (std::size_t f = 0; f < expected_.weights.size(); ++f) {
            covariance.weights[f] *=
                std::pow(model.covariance.weights[f] / expected_.weights[f], 1 / (count + 1));
        }
    }
    covariance.weights.resize(expected_.weights.size() + models_.size(), 0.5F / count);
    covariance.guesses = models_.size();
    covariance.slope_variance = guess_range * guess_range * slope_variance / count;
    return covariance;
}

std::vector<Index> Transfer::favourites() const {
    std::vector<Index> all;
    for (const Model& model : models_)
        all.insert(all.end(), model.favourites.begin(), model.favourites.end());
    return all;
}

}  // namespace tutti::detail
