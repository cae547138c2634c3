#pragma once

#include <cmath>
#include <string_view>

#include "expr/syntax.h"

namespace tutti::detail::expr {

/// Python's operators on any values.
Datum apply_unary(Op op, const Datum& operand);
Datum apply_binary(Op op, const Datum& a, const Datum& b, Budget& budget);
bool holds(Relation relation, const Datum& a, const Datum& b, Budget& budget);

/// The integer part, as Python's int().
Wide whole_part(double value);
Wide parse_integer(std::string_view digits, int base);
double parse_real(std::string_view text);

/// Python's remainder takes the sign of the divisor.
inline double real_modulo(double a, double b) {
    const double rest = std::fmod(a, b);
    if (rest == 0) return std::copysign(0.0, b);
    return (rest < 0) != (b < 0) ? rest + b : rest;
}

/// Agrees with real_modulo where floor(a / b) would not: 1 // 0.1 is 9.
inline double real_floor_divide(double a, double b) {
    const double rest = std::fmod(a, b);
    const double quotient = (a - rest) / b - (rest != 0 && (rest < 0) != (b < 0) ? 1 : 0);
    if (quotient == 0) return std::copysign(0.0, a / b);
    const double below = std::floor(quotient);
    return quotient - below > 0.5 ? below + 1 : below;
}

}  // namespace tutti::detail::expr
