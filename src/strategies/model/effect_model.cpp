#include "strategies/model/effect_model.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "strategies/common/moves.h"

namespace tutti::detail {
namespace {

constexpr std::size_t most_effect_results = 1024;
constexpr std::uint32_t most_steps = 7;
constexpr int sweeps_per_draw = 4;
constexpr double noise_degrees_of_freedom = 4;
/// An effect's deviation, as a share of that of the costs, and how common each is thought to be.
constexpr std::array effect_scales{0.0, 0.03, 0.12, 0.5, 1.5};
constexpr std::array expected_scale_counts{40.0, 2.0, 2.0, 1.0, 0.5};

double draw_gamma(double shape, Random& random) { return std::gamma_distribution<double>(shape)(random); }

double deviation_of(const std::vector<double>& values) {
    const auto count = static_cast<double>(values.size());
    const double mean = std::accumulate(values.begin(), values.end(), 0.0) / count;
    double squares = 0;
    for (const double value : values) squares += (value - mean) * (value - mean);
    return std::sqrt(squares / count);
}

}  // namespace

EffectModel::EffectModel(const std::vector<Parameter>& parameters) : scale_shares_(expected_scale_counts) {
    for (const Parameter& parameter : parameters) {
        const auto count = static_cast<std::uint32_t>(parameter.values.size());
        std::vector<Step>& steps = steps_.emplace_back(std::min(count - 1, most_steps));
        for (std::size_t k = 0; k < steps.size(); ++k) steps[k].from = (k + 1) * count / (steps.size() + 1);
        value_counts_.push_back(count);
    }
}

void EffectModel::add(const Point& point, double cost, Random& random) {
    const std::size_t row =
        costs_.size() < most_effect_results ? costs_.size() : below(costs_.size(), random);
    costs_.resize(std::max(costs_.size(), row + 1));
    weights_.resize(costs_.size());
    costs_[row] = cost;
    weights_[row] = 1;
    for (std::size_t parameter = 0; parameter < point.size(); ++parameter) {
        for (Step& step : steps_[parameter]) {
            step.reached.resize(costs_.size());
            step.reached[row] = point[parameter] >= step.from ? 1 : 0;
        }
    }
}

/// Speed-ups multiply, so logarithms add. A maximised quantity has negative costs.
std::vector<double> EffectModel::targets() const {
    const auto [least, most] = std::ranges::minmax(costs_);
    std::vector<double> targets = costs_;
    for (double& target : targets) {
        if (least > 0) target = std::log(target);
        if (most < 0) target = -std::log(-target);
    }
    return targets;
}

/// Computes the residuals afresh, and draws the noise and each result's weight.
void EffectModel::start_sweep(const std::vector<double>& targets, double spread, Random& random) {
    residuals_ = targets;
    for (const std::vector<Step>& steps : steps_) {
        for (const Step& step : steps) {
            for (std::size_t row = 0; step.size != 0 && row < residuals_.size(); ++row)
                residuals_[row] -= step.size * step.reached[row];
        }
    }
    const auto centre = [&] {
        total_weight_ = std::accumulate(weights_.begin(), weights_.end(), 0.0);
        const double mean =
            std::inner_product(weights_.begin(), weights_.end(), residuals_.begin(), 0.0) / total_weight_;
        for (double& residual : residuals_) residual -= mean;
    };
    centre();
    double squares = 0.01 * spread * spread;
    for (std::size_t row = 0; row < residuals_.size(); ++row)
        squares += weights_[row] * residuals_[row] * residuals_[row];
    noise_ = squares / (2 * draw_gamma(static_cast<double>(residuals_.size()) / 2, random));
    for (std::size_t row = 0; row < residuals_.size(); ++row) {
        weights_[row] = 2 * draw_gamma((noise_degrees_of_freedom + 1) / 2, random) /
                        (noise_degrees_of_freedom + residuals_[row] * residuals_[row] / noise_);
    }
    centre();
}

std::size_t EffectModel::resample_step(Step& step, double spread, Random& random) {
    double weight_reached = 0;
    double pull = 0;
    for (std::size_t row = 0; row < residuals_.size(); ++row) {
        const double weight = weights_[row] * step.reached[row];
        weight_reached += weight;
        pull += weight * residuals_[row];
    }
    const double share = weight_reached / total_weight_;
    const double precision = std::max(weight_reached * (1 - share), 0.0) / noise_;
    const double evidence = pull / noise_ + step.size * precision;

    std::array<double, scale_count> variances{};
    std::array<double, scale_count> odds{};
    for (std::size_t scale = 0; scale < scale_count; ++scale) {
        const double prior = effect_scales[scale] * effect_scales[scale] * spread * spread;
        variances[scale] = prior / (1 + prior * precision);
        odds[scale] = std::log(scale_shares_[scale]) +
                      (evidence * evidence * variances[scale] - std::log1p(prior * precision)) / 2;
    }
    const double highest = std::ranges::max(odds);
    for (double& each : odds) each = std::exp(each - highest);
    const std::size_t scale = std::discrete_distribution<std::size_t>(odds.begin(), odds.end())(random);
    const double size =
        scale == 0 ? 0 : evidence * variances[scale] + std::sqrt(variances[scale]) * gaussian(random);
    // The mean moves along, so the residuals stay centred.
    for (std::size_t row = 0; size != step.size && row < residuals_.size(); ++row)
        residuals_[row] -= (size - step.size) * (step.reached[row] - share);
    step.size = size;
    return scale;
}

void EffectModel::resample(Random& random) {
    if (costs_.size() < 3) return;
    const std::vector<double> wanted = targets();
    const double spread = deviation_of(wanted);
    if (!std::isnormal(spread * spread)) return;
    for (int sweep = 0; sweep < sweeps_per_draw; ++sweep) {
        start_sweep(wanted, spread, random);
        std::array counts = expected_scale_counts;
        for (std::vector<Step>& steps : steps_) {
            for (Step& step : steps) counts[resample_step(step, spread, random)] += 1;
        }
        for (std::size_t scale = 0; scale < scale_count; ++scale)
            scale_shares_[scale] = draw_gamma(counts[scale], random);
    }
}

double EffectModel::effect(std::size_t parameter, std::uint32_t position) const {
    double sum = 0;
    for (const Step& step : steps_[parameter]) sum += position >= step.from ? step.size : 0;
    return sum;
}

std::uint32_t EffectModel::best_position(std::size_t parameter, Random& random) const {
    const std::vector<Step>& steps = steps_[parameter];
    std::vector<std::uint32_t> starts{0};
    for (const Step& step : steps) starts.push_back(step.from);
    double least = HUGE_VAL;
    std::size_t ties = 0;
    std::size_t chosen = 0;
    for (std::size_t k = 0; k < starts.size(); ++k) {
        const double here = effect(parameter, starts[k]);
        if (here > least) continue;
        ties = here < least ? 1 : ties + 1;
        least = here;
        if (below(ties, random) == 0) chosen = k;
    }
    const std::uint32_t end = chosen < steps.size() ? starts[chosen + 1] : value_counts_[parameter];
    return starts[chosen] + static_cast<std::uint32_t>(below(end - starts[chosen], random));
}

}  // namespace tutti::detail
