#include "coordinator/compiling/compile_model.h"

#include <algorithm>
#include <cmath>

namespace tutti::detail {
namespace {

constexpr std::size_t remembered_compiles = 1024;
constexpr int fitting_sweeps = 3;
constexpr double shrinkage = 1;

double log_of_duration(double seconds) { return std::log(std::max(seconds, 1e-3)); }

}  // namespace

void CompileModel::make_room(const Point& point) {
    terms_.resize(point.size());
    for (std::size_t axis = 0; axis < point.size(); ++axis) {
        if (terms_[axis].size() <= point[axis]) terms_[axis].resize(point[axis] + 1);
    }
}

void CompileModel::note_start(const Point& point) {
    make_room(point);
    for (std::size_t axis = 0; axis < point.size(); ++axis) ++terms_[axis][point[axis]].starts;
}

void CompileModel::note_end(Observation observation) {
    make_room(observation.point);
    recent_.push_back(std::move(observation));
    if (recent_.size() > remembered_compiles) recent_.pop_front();
}

void CompileModel::fit(const std::vector<Observation>& running) {
    if (recent_.empty()) return;
    std::vector<const Point*> points;
    std::vector<double> residuals;
    const auto learn = [&](const Observation& observation, bool is_lower_bound) {
        const double residual = log_of_duration(observation.seconds) - log_seconds(observation.point);
        if (is_lower_bound && residual <= 0) return;
        points.push_back(&observation.point);
        residuals.push_back(residual);
    };
    for (const Observation& observation : recent_) learn(observation, false);
    for (const Observation& observation : running) learn(observation, true);

    for (int sweep = 0; sweep < fitting_sweeps; ++sweep) {
        double shift = 0;
        for (const double residual : residuals) shift += residual / static_cast<double>(residuals.size());
        mean_ += shift;
        for (double& residual : residuals) residual -= shift;

        for (std::size_t axis = 0; axis < terms_.size(); ++axis) {
            std::vector<Term>& terms = terms_[axis];
            std::vector<double> steps(terms.size());
            std::vector<double> weights(terms.size(), shrinkage);
            for (std::size_t row = 0; row < points.size(); ++row) {
                steps[(*points[row])[axis]] += residuals[row];
                weights[(*points[row])[axis]] += 1;
            }
            for (std::size_t value = 0; value < terms.size(); ++value) {
                steps[value] = (steps[value] - shrinkage * terms[value].effect) / weights[value];
                terms[value].effect += steps[value];
            }
            for (std::size_t row = 0; row < points.size(); ++row)
                residuals[row] -= steps[(*points[row])[axis]];
        }
    }
}

double CompileModel::log_seconds(const Point& point) const {
    double sum = mean_;
    for (std::size_t axis = 0; axis < terms_.size(); ++axis) {
        if (point[axis] < terms_[axis].size()) sum += terms_[axis][point[axis]].effect;
    }
    return sum;
}

double CompileModel::pessimistic_log_seconds(const Point& point) const {
    double doubt = 0;
    for (std::size_t axis = 0; axis < terms_.size(); ++axis) {
        doubt += 1.0 / (1 + (point[axis] < terms_[axis].size() ? terms_[axis][point[axis]].starts : 0));
    }
    return log_seconds(point) + doubt;
}

}  // namespace tutti::detail
