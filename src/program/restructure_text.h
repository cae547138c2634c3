#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "program/restructure_kernel.h"

namespace tutti::detail {

/// The choices in a restructured kernel, each as the name of a parameter or as a number.
struct RestructurePlan {
    struct Axis {
        std::int64_t original_size = 1;
        std::string size;
        std::string merge = "1";
    };

    std::vector<Axis> axes;      ///< All three.
    std::size_t moved_axes = 0;  ///< The body runs at places of the original grid along the first so many.
    std::vector<std::string> unroll;  ///< One for each loop, or none.
    std::string blocks_per_sm;        ///< Empty without launch bounds.
};

/// The added argument that holds the number of threads of the original grid along an axis.
std::string thread_count_name(std::size_t axis);

/// The kernel's whole file, rewritten.
std::string restructured_text(const PlainKernel& kernel, const RestructurePlan& plan);

}  // namespace tutti::detail
