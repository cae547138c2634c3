#pragma once

#include <vector>

#include "space/space.h"

// Random draws, and ways to step from one configuration to another.

namespace tutti::detail {

std::uint64_t below(std::uint64_t limit, Random& random);
double uniform(Random& random);
double gaussian(Random& random);

/// The parameters that have more than one value.
std::vector<std::size_t> axes_of(const Space& space);

/// Valid configurations that differ from `from` in this parameter alone, in the order of its values.
/// Of a long list of values it looks at the nearest and at a random sample.
std::vector<Index> along_axis(const Space& space, const Point& from, std::size_t axis, Neighbourhood kind,
                              Random& random);

/// `point` if it is valid, else a valid configuration near it.
Index repair(const Space& space, const Point& point, Random& random);

/// Gives `changes` random parameters other values, and repairs the result.
Index mutate(const Space& space, Index from, std::size_t changes, Random& random);

/// A place in the unit cube, for methods made for real numbers. A parameter's values share its side equally.
using Position = std::vector<double>;

Position position_of(const Space& space, Index index);
/// The valid configuration at or near a position, which may lie outside the cube.
Index snap(const Space& space, const Position& position, Random& random);

}  // namespace tutti::detail
