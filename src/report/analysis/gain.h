#pragma once

#include "report/analysis/ranking.h"

namespace tutti::detail {

/// With 3 samples a side, equal kernels give disjoint ranges one time in 10; with 4, one time in 35.
inline constexpr std::size_t samples_to_judge = 4;
/// A smaller relative difference is noise, however tight the samples.
inline constexpr double least_difference = 0.01;

/// The spread of the campaign's noisier configurations, as a fraction. NaN if none has enough samples.
double relative_spread(const Campaign& campaign);

/// `rivals` counts the configurations that the winner was picked from, since it is also the luckiest of them.
Gain gain_of(const Campaign& campaign, const Objective& objective, const Entry& winner, const Entry& baseline,
             std::size_t rivals);

}  // namespace tutti::detail
