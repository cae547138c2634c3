#pragma once

#include <span>

namespace tutti::detail {

struct Estimate {
    double median = 0;
    double spread =
        0;  ///< 1.4826 times the median absolute deviation: the standard deviation, less outliers.
    double low =
        0;  ///< A 95% interval for the median from order statistics; the whole range below 6 samples.
    double high = 0;

    bool overlaps(const Estimate& other) const { return low <= other.high && other.low <= high; }
};

/// All NaN without samples.
Estimate estimate(std::span<const float> samples);

}  // namespace tutti::detail
