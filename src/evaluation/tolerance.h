#pragma once

#include <string>
#include <string_view>

#include "job/job.h"

namespace tutti::detail {

/// An element passes if |actual - expected| <= bound(expected, before). support_kernels.cl has the same rule.
struct Tolerance {
    double relative = 0;
    double absolute = 0;
    /// The typical change that a launch makes to a buffer updated in place. Above 0, it narrows the bound.
    double update = 0;
    double grain = 0;  ///< With `update`: one rounding step, as a fraction of the plain bound.

    bool is_exact() const { return relative == 0 && absolute == 0; }
    /// `before` is what the element held before the launch.
    double bound(double expected, double before) const;
};

/// The argument's own tolerances, else the job's, else defaults for its type and the size of its values.
/// `initial` is empty unless the launch updates the buffer in place. Values that were computed in a coarser
/// `source_type` get that type's defaults.
Tolerance tolerance_for(const Argument& argument, const Verification& verify, ElementType type,
                        std::string_view expected, std::string_view initial = {},
                        ElementType source_type = ElementType::float64);

/// "rtol 0.0001, atol 2.5e-05", or "exact".
std::string describe(const Tolerance& tolerance);

/// The distance from 1 to the next number of the type; 0 for integers.
double rounding_step(ElementType type);

}  // namespace tutti::detail
