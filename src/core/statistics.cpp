#include "core/statistics.h"

#include <algorithm>
#include <cmath>
#include <vector>

namespace tutti::detail {
namespace {

double sort_to_median(std::vector<double>& values) {
    std::ranges::sort(values);
    return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

}  // namespace

Estimate estimate(std::span<const float> samples) {
    if (samples.empty()) return {NAN, NAN, NAN, NAN};
    std::vector<double> values(samples.begin(), samples.end());
    Estimate result;
    result.median = sort_to_median(values);
    // The number of samples below the true median is binomial; this is its normal approximation.
    const auto count = static_cast<double>(values.size());
    const auto outside = static_cast<std::size_t>(std::max(0.0, (count - 1.96 * std::sqrt(count) - 1) / 2));
    result.low = values[outside];
    result.high = values[values.size() - 1 - outside];
    for (double& value : values) value = std::abs(value - result.median);
    result.spread = 1.4826 * sort_to_median(values);
    return result;
}

}  // namespace tutti::detail
