#pragma once

#include "compute/language/term.h"
#include "expr/datum.h"

namespace tutti::detail::compute {

/// The values that an integer term can have. They tell which checks and which 64-bit operations are needless.
struct Interval {
    expr::Wide low = 0;
    expr::Wide high = 0;

    bool lies_in(const Interval& other) const { return low >= other.low && high <= other.high; }
    bool fits_int() const { return lies_in({INT32_MIN, INT32_MAX}); }
};
/// Of variables. One that is missing can be any position.
using Intervals = std::map<std::string, Interval>;

/// The term's constants have become numbers.
Interval interval_of(const Term& term, const Intervals& variables);
/// Without each min, max and % that changes nothing.
Term without_idle_bounds(Term term, const Intervals& variables);
bool may_be_empty(const Term& fold);

}  // namespace tutti::detail::compute
