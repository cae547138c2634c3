#pragma once

#include <deque>
#include <vector>

#include "core/value.h"

namespace tutti::detail {

/// Predicts the logarithm of compile time as a sum of one term for each parameter's value.
class CompileModel {
public:
    struct Observation {
        Point point;
        double seconds = 0;
    };

    void note_start(const Point& point);
    void note_end(Observation observation);
    /// Learns from recent compiles, and from `running` ones that have already outlasted their prediction.
    void fit(const std::vector<Observation>& running);
    /// The prediction, raised for values that have seldom been compiled: they may hide the slowest of all.
    double pessimistic_log_seconds(const Point& point) const;

private:
    struct Term {
        double effect = 0;
        unsigned starts = 0;
    };
    void make_room(const Point& point);
    double log_seconds(const Point& point) const;

    std::deque<Observation> recent_;
    std::vector<std::vector<Term>> terms_;
    double mean_ = 0;
};

}  // namespace tutti::detail
