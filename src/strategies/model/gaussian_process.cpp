#include "strategies/model/gaussian_process.h"

// Else the order of sums, and with it the search, would depend on the processor's cache sizes.
#define EIGEN_NO_CPUID
#include <Eigen/Core>
#include <algorithm>
#include <cmath>

namespace tutti::detail {
namespace {

using Matrix = Eigen::MatrixXf;
using Vector = Eigen::VectorXf;
using Array = Eigen::ArrayXf;
using Rows = Eigen::Ref<const Matrix>;  ///< A configuration's features in each row.

constexpr float offset_variance = 1;
constexpr float least_noise = 1e-3F;

Eigen::Index length(const auto& list) { return static_cast<Eigen::Index>(list.size()); }

Vector vector_of(std::span<const float> values) {
    return Eigen::Map<const Vector>(values.data(), length(values));
}

Matrix rows_of(std::span<const Features> list, const Covariance& covariance) {
    Matrix rows(length(list), length(covariance.weights));
    for (Eigen::Index i = 0; i < rows.rows(); ++i) {
        for (Eigen::Index f = 0; f < rows.cols(); ++f) rows(i, f) = list[i][f];
    }
    return rows;
}

auto unlikeness(const Rows& rows, Eigen::Index feature, float value) {
    return (rows.col(feature).array() - value).square().min(1.0F);
}

Array squared_distances(const Covariance& covariance, const Rows& rows, const Features& to) {
    Array sum = Array::Zero(rows.rows());
    for (Eigen::Index f = 0; f < rows.cols(); ++f) sum += covariance.weights[f] * unlikeness(rows, f, to[f]);
    return sum.min(100.0F);  // Further out, correlations would be denormal numbers, which are slow.
}

Array correlations(Covariance::Shape shape, const Array& squared) {
    if (shape == Covariance::Shape::rbf) return (-0.5F * squared).exp();
    const bool rough = shape == Covariance::Shape::matern32;
    const Array r = ((rough ? 3.0F : 5.0F) * squared + 1e-12F).sqrt();
    return (1 + r + (rough ? 0.0F : 1.0F / 3) * r.square()) * (-r).exp();
}

/// Derivatives by the squared distance.
Array correlation_slopes(Covariance::Shape shape, const Array& squared) {
    if (shape == Covariance::Shape::rbf) return -0.5F * correlations(shape, squared);
    if (shape == Covariance::Shape::matern32) return -1.5F * (-(3 * squared + 1e-12F).sqrt()).exp();
    return -5.0F / 6 * correlations(Covariance::Shape::matern32, 5.0F / 3 * squared);
}

Vector covariances(const Covariance& covariance, const Rows& rows, const Features& with) {
    Array sum =
        covariance.amplitude * correlations(covariance.shape, squared_distances(covariance, rows, with)) +
        offset_variance;
    for (std::size_t f = covariance.weights.size() - covariance.guesses; f < covariance.weights.size(); ++f) {
        sum += covariance.slope_variance * with[f] * rows.col(static_cast<Eigen::Index>(f)).array();
    }
    return sum;
}

float own_variance(const Covariance& covariance, const Features& features) {
    float sum = covariance.amplitude + offset_variance;
    for (std::size_t f = covariance.weights.size() - covariance.guesses; f < covariance.weights.size(); ++f) {
        sum += covariance.slope_variance * features[f] * features[f];
    }
    return sum;
}

/// The Cholesky factor U of a growing covariance matrix K = U'U.
class Factor {
public:
    Factor(Eigen::Index capacity, float noise) : upper_(capacity, capacity), noise_(noise) {}
    Factor(const Covariance& covariance, std::span<const Features> samples, const Matrix& rows)
        : Factor(rows.rows(), covariance.noise) {
        for (const Features& sample : samples)
            append(covariances(covariance, rows.topRows(size_ + 1), sample));
    }

    /// `column` ends with the new point's own variance.
    void append(const Vector& column) {
        const Vector whitened = whiten(column.head(size_));
        upper_.col(size_).head(size_) = whitened;
        // Rounding must not take the remaining variance below zero.
        upper_(size_, size_) = std::sqrt(std::max(column[size_] - whitened.squaredNorm(), 0.0F) + noise_);
        ++size_;
    }
    Vector last_column() const { return upper_.col(size_ - 1).head(size_); }

    /// inverse(U') * values
    Vector whiten(Vector values) const {
        for (Eigen::Index i = 0; i < size_; ++i) {
            values[i] = (values[i] - upper_.col(i).head(i).dot(values.head(i))) / upper_(i, i);
        }
        return values;
    }
    /// rows * inverse(U)
    void whiten_rows(Matrix& rows) const {
        if (size_ == 0) return;
        upper_.topLeftCorner(size_, size_)
            .triangularView<Eigen::Upper>()
            .solveInPlace<Eigen::OnTheRight>(rows);
    }
    /// inverse(K) * values
    Vector solve(const Vector& values) const {
        Vector result = whiten(values);
        for (Eigen::Index i = size_ - 1; i >= 0; --i) {
            result[i] /= upper_(i, i);
            result.head(i) -= result[i] * upper_.col(i).head(i);
        }
        return result;
    }

private:
    Matrix upper_;
    Eigen::Index size_ = 0;
    float noise_;
};

/// The logarithms of the weights, the amplitude and the noise.
Array logarithms_of(const Covariance& covariance) {
    std::vector<float> values = covariance.weights;
    values.insert(values.end(), {covariance.amplitude, covariance.noise});
    return vector_of(values).array().log();
}

void set_logarithms(Covariance& covariance, const Array& logarithms) {
    const Eigen::Index count = length(covariance.weights);
    for (Eigen::Index f = 0; f < count; ++f) covariance.weights[f] = std::exp(logarithms[f]);
    covariance.amplitude = std::exp(logarithms[count]);
    covariance.noise = std::max(std::exp(logarithms[count + 1]), least_noise);
}

/// Of minus the log marginal likelihood, by logarithms_of(covariance).
Array likelihood_gradient(const Covariance& covariance, std::span<const Features> samples, const Matrix& rows,
                          const Vector& targets) {
    const Factor factor(covariance, samples, rows);
    const Vector coefficients = factor.solve(targets);
    Matrix root = Matrix::Identity(rows.rows(), rows.rows());
    factor.whiten_rows(root);

    const Eigen::Index count = rows.cols();
    Array gradient = Array::Zero(count + 2);
    for (Eigen::Index j = 0; j < rows.rows(); ++j) {
        // Column j, down to the diagonal, of inverse(K) - coefficients * coefficients'.
        const Eigen::Index rest = rows.rows() - j;
        const Vector row = root.row(j).tail(rest);
        Vector misfit = -coefficients[j] * coefficients.head(j + 1);
        misfit.noalias() += root.topRightCorner(j + 1, rest) * row;
        misfit[j] /= 2;

        const Rows above = rows.topRows(j + 1);
        const Array squared = squared_distances(covariance, above, samples[j]);
        const Array pull =
            covariance.amplitude * misfit.array() * correlation_slopes(covariance.shape, squared);
        for (Eigen::Index f = 0; f < count; ++f) {
            gradient[f] += covariance.weights[f] * (pull * unlikeness(above, f, samples[j][f])).sum();
        }
        gradient[count] +=
            covariance.amplitude * (misfit.array() * correlations(covariance.shape, squared)).sum();
        gradient[count + 1] += covariance.noise * misfit[j];
    }
    return gradient;
}

}  // namespace

/// Resilient propagation: each value has its own stride, which grows while its gradient keeps its sign.
Covariance fit_covariance(const Covariance& start, const Covariance& expected,
                          std::span<const Features> samples, std::span<const float> targets, int steps) {
    const Matrix rows = rows_of(samples, start);
    const Array centre = logarithms_of(expected);
    Covariance fitted = start;
    Array values = logarithms_of(start);
    Array strides = Array::Constant(values.size(), 0.25F);
    Array before = Array::Zero(values.size());
    for (int step = 0; step < steps; ++step) {
        // Each logarithm has a normal prior of variance 1.
        const Array gradient =
            likelihood_gradient(fitted, samples, rows, vector_of(targets)) + values - centre;
        if (!gradient.allFinite()) return expected;
        for (Eigen::Index i = 0; i < values.size(); ++i) {
            if (step > 0)
                strides[i] = std::min(strides[i] * (gradient[i] * before[i] > 0 ? 1.2F : 0.5F), 1.0F);
            values[i] -= std::copysign(strides[i], gradient[i]);
        }
        before = gradient;
        set_logarithms(fitted, values);
    }
    return fitted;
}

Regression::Regression(Covariance covariance, std::vector<Features> samples, std::span<const float> targets)
    : covariance_(std::move(covariance)), samples_(std::move(samples)) {
    const Vector solved =
        Factor(covariance_, samples_, rows_of(samples_, covariance_)).solve(vector_of(targets));
    coefficients_.assign(solved.begin(), solved.end());
}

std::vector<float> Regression::predict(std::span<const Features> queries) const {
    const Matrix rows = rows_of(queries, covariance_);
    Vector sum = Vector::Zero(rows.rows());
    for (std::size_t i = 0; i < samples_.size(); ++i)
        sum += coefficients_[i] * covariances(covariance_, rows, samples_[i]);
    return {sum.begin(), sum.end()};
}

struct Posterior::State {
    State(const Covariance& model, Eigen::Index most_trials, Eigen::Index most_candidates)
        : covariance(model),
          trial_rows(most_trials, length(model.weights)),
          among_trials(most_trials, most_trials),
          all(most_trials, model.noise),
          finished(most_trials, model.noise),
          candidate_rows(most_candidates, length(model.weights)),
          whitened(most_candidates, most_trials) {}

    /// Of trial `trial` with each finished trial.
    Vector with_finished(Eigen::Index trial) const {
        Vector column(length(finish_order));
        for (Eigen::Index i = 0; i < column.size(); ++i) column[i] = among_trials(finish_order[i], trial);
        return column;
    }

    /// The targets of finished trials, and what they predict for the others.
    std::vector<float> beliefs_from(std::span<const float> targets) const {
        Vector known(length(finish_order));
        for (Eigen::Index i = 0; i < known.size(); ++i) known[i] = targets[finish_order[i]];
        const Vector coefficients = finished.solve(known);
        std::vector<float> believed(targets.begin(), targets.end());
        for (Eigen::Index trial = 0; trial < length(believed); ++trial) {
            if (!has_target[trial]) believed[trial] = with_finished(trial).dot(coefficients);
        }
        return believed;
    }

    Covariance covariance;
    std::vector<Features> trials;
    Matrix trial_rows;
    Matrix among_trials;
    Factor all;
    Factor finished;  ///< Of the trials with targets, in `finish_order`.
    std::vector<Eigen::Index> finish_order;
    std::vector<bool> has_target;
    std::vector<float> beliefs;
    std::vector<float> whitened_beliefs;

    Matrix candidate_rows;
    Matrix whitened;  ///< Each candidate's covariances with the trials, whitened by `all`.
    std::vector<float> means;
    std::vector<float> variances;
};

Posterior::Posterior(const Covariance& covariance, std::size_t most_trials, std::size_t most_candidates)
    : state_(std::make_unique<State>(covariance, most_trials, most_candidates)) {}

Posterior::~Posterior() = default;

void Posterior::add_trial(const Features& features) {
    State& s = *state_;
    const Eigen::Index n = length(s.trials);
    s.trials.push_back(features);
    s.trial_rows.row(n) = vector_of(features);
    const Vector column = covariances(s.covariance, s.trial_rows.topRows(n + 1), features);
    s.among_trials.col(n).head(n + 1) = column;
    s.among_trials.row(n).head(n + 1) = column;
    s.all.append(column);

    const Vector link = s.all.last_column();
    s.has_target.push_back(false);
    s.beliefs.push_back(link.head(n).dot(vector_of(s.whitened_beliefs)));
    s.whitened_beliefs.push_back(0);

    const Eigen::Index m = length(s.means);
    if (m == 0) return;
    Vector news = covariances(s.covariance, s.candidate_rows.topRows(m), features);
    news.noalias() -= s.whitened.topLeftCorner(m, n) * link.head(n);
    s.whitened.col(n).head(m) = news / link[n];
    for (Eigen::Index i = 0; i < m; ++i) s.variances[i] -= s.whitened(i, n) * s.whitened(i, n);
}

void Posterior::set_targets(std::span<const float> targets) {
    State& s = *state_;
    const Eigen::Index n = length(targets);
    for (Eigen::Index trial = 0; trial < n; ++trial) {
        if (std::isnan(targets[trial]) || s.has_target[trial]) continue;
        s.has_target[trial] = true;
        s.finish_order.push_back(trial);
        s.finished.append(s.with_finished(trial));
    }
    s.beliefs = s.beliefs_from(targets);
    const Vector whitened = s.all.whiten(vector_of(s.beliefs));
    s.whitened_beliefs.assign(whitened.begin(), whitened.end());
    const Vector means = s.whitened.topLeftCorner(length(s.means), n) * whitened;
    s.means.assign(means.begin(), means.end());
}

void Posterior::add_candidates(std::span<const Features> candidates) {
    State& s = *state_;
    if (candidates.empty()) return;
    const Matrix rows = rows_of(candidates, s.covariance);
    Matrix block(rows.rows(), length(s.trials));
    for (Eigen::Index trial = 0; trial < block.cols(); ++trial)
        block.col(trial) = covariances(s.covariance, rows, s.trials[trial]);
    s.all.whiten_rows(block);
    s.candidate_rows.middleRows(length(s.means), rows.rows()) = rows;
    s.whitened.block(length(s.means), 0, block.rows(), block.cols()) = block;

    const Vector means = block * vector_of(s.whitened_beliefs);
    s.means.insert(s.means.end(), means.begin(), means.end());
    Array explained = Array::Zero(block.rows());
    for (Eigen::Index trial = 0; trial < block.cols(); ++trial)
        explained += block.col(trial).array().square();
    for (Eigen::Index i = 0; i < block.rows(); ++i)
        s.variances.push_back(own_variance(s.covariance, candidates[i]) - explained[i]);
}

void Posterior::keep_candidates(std::span<const std::size_t> places) {
    State& s = *state_;
    const auto gather = [&](float* column) {
        for (std::size_t i = 0; i < places.size(); ++i) column[i] = column[places[i]];
    };
    for (Eigen::Index f = 0; f < s.candidate_rows.cols(); ++f) gather(&s.candidate_rows(0, f));
    for (Eigen::Index trial = 0; trial < length(s.trials); ++trial) gather(&s.whitened(0, trial));
    for (std::vector<float>* list : {&s.means, &s.variances}) {
        gather(list->data());
        list->resize(places.size());
    }
}

std::span<const float> Posterior::means() const { return state_->means; }
std::vector<float> Posterior::means_for(std::span<const float> targets) const {
    const State& s = *state_;
    const Vector whitened = s.all.whiten(vector_of(s.beliefs_from(targets)));
    const Vector means = s.whitened.topLeftCorner(length(s.means), length(targets)) * whitened;
    return {means.begin(), means.end()};
}

std::span<const float> Posterior::variances() const { return state_->variances; }
std::span<const float> Posterior::beliefs() const { return state_->beliefs; }

}  // namespace tutti::detail
