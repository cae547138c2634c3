#pragma once

#include <span>
#include <vector>

namespace tutti::detail {

/// Replaces costs by scores with mean 0 and variance 1 that keep only their order, so that neither scale,
/// sign, outliers nor failures matter to a model. NaN stays NaN.
std::vector<float> rank_scores(std::span<const double> costs);

}  // namespace tutti::detail
