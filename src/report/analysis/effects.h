#pragma once

#include <vector>

#include "report/analysis/ranking.h"

namespace tutti::detail {

/// The search's valid trials with one quantity, in order of evaluation.
struct Series {
    struct Sample {
        const Trial* trial;
        double value;
    };

    Series(const Campaign& campaign, const Objective& quantity);
    bool is_better(double a, double b) const { return objective.maximize ? a > b : a < b; }
    double best() const { return objective.maximize ? high : low; }

    Objective objective;
    std::vector<Sample> samples;
    double low = not_measured;
    double high = not_measured;
};

struct Effect {
    std::size_t parameter = 0;
    double share = 0;  ///< Of the variance, explained by this parameter alone.
    std::vector<std::uint32_t>
        levels;  ///< Positions of the values that were measured, in ascending order of value.
};

/// The parameters that varied, the most important first. Positive quantities are judged by their logarithm.
std::vector<Effect> parameter_effects(const CampaignRecord& campaign, const Series& series);

}  // namespace tutti::detail
