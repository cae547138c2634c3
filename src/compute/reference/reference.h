#pragma once

#include <string>
#include <utility>
#include <vector>

#include "compute/computation.h"

namespace tutti::detail::compute {

/// The right values of an output: all of them, or as many as a moment's work gives.
struct Sample {
    std::vector<std::pair<std::size_t, std::size_t>> runs;  ///< The offset and size of each, in bytes.
    std::string bytes;

    /// Leaves the other elements as they are.
    void write_into(std::string& array) const;
};

/// Evaluates the formulas as they are written, and checks every index that it meets. `contents` and the
/// result have an entry for each operand. Throws InputError.
std::vector<Sample> reference_samples(const Computation& computation, const Scope& problem,
                                      const std::vector<const void*>& contents);

}  // namespace tutti::detail::compute
