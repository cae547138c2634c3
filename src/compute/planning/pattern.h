#pragma once

#include "compute/planning/definitions.h"

namespace tutti::detail::compute {

/// A kernel's rows as three axes, each of which may stand for several. Neighbouring threads differ in x.
struct Tiling {
    std::string name;
    Terms x;
    Terms y;
    Terms z;
};

/// How a kernel goes through memory, which settles what is worth tuning. It does not depend on any size.
struct Pattern {
    Terms rows;                 ///< The axes along which threads work apart.
    std::vector<Terms> sweeps;  ///< The loops that the threads of a row share: its folds, and any swept axis.
    std::vector<Tiling> tilings;
    bool lanes_first = false;     ///< Neighbouring threads share a row.
    bool varies = false;          ///< Rows differ in length.
    bool reuses = false;          ///< What a fold reads serves several rows.
    bool has_neighbours = false;  ///< It reads other elements than its own, as a stencil does.
    bool transposes = false;
    std::int64_t widest_vector = 1;

    bool is_tiled() const { return !tilings[0].y.empty(); }
    /// As in a matrix product.
    bool is_product() const { return reuses && is_tiled(); }
};

Pattern pattern_of(const Definitions& definitions, const Definition& definition);
/// Whether the next value of the variable mostly reads the next element in memory.
bool runs_along(const Term& read, const std::string& variable);

}  // namespace tutti::detail::compute
