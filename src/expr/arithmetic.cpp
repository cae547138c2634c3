#include "expr/arithmetic.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <cstdlib>

namespace tutti::detail::expr {
namespace {

[[noreturn]] void integer_too_large() { throw Fault("an integer is past the limit of 127 bits"); }

/// The lowest value counts as an overflow, so that every integer can be negated.
Wide checked(bool overflowed, const Wide& result) {
    if (overflowed || result == -(Wide{1} << 126) * 2) integer_too_large();
    return result;
}

Wide checked_sum(Wide a, Wide b) {
    Wide sum = 0;
    return checked(__builtin_add_overflow(a, b, &sum), sum);
}

Wide checked_product(Wide a, Wide b) {
    Wide product = 0;
    return checked(__builtin_mul_overflow(a, b, &product), product);
}

Wide integer_power(Wide base, Wide exponent) {
    Wide result = 1;
    for (; exponent > 0; exponent >>= 1) {
        if ((exponent & 1) != 0) result = checked_product(result, base);
        if (exponent > 1) base = checked_product(base, base);
    }
    return result;
}

double real_power(double base, double exponent) {
    const double result = std::pow(base, exponent);
    if (std::isfinite(result) || !std::isfinite(base) || !std::isfinite(exponent)) return result;
    if (base == 0) throw Fault("zero cannot be raised to a negative power");
    throw Fault(std::isnan(result) ? "a negative number cannot be raised to a fractional power"
                                   : "a power is past the limit of a float");
}

Datum on_reals(Op op, double a, double b) {
    if (op == Op::add) return from_real(a + b);
    if (op == Op::subtract) return from_real(a - b);
    if (op == Op::multiply) return from_real(a * b);
    if (op == Op::power) return from_real(real_power(a, b));
    if (op >= Op::bit_and) throw Fault("bit operators need integers, not floats");
    if (b == 0) throw Fault("division by zero");
    if (op == Op::divide) return from_real(a / b);
    return from_real(op == Op::modulo ? real_modulo(a, b) : real_floor_divide(a, b));
}

Datum integer_division(Op op, Wide a, Wide b) {
    if (b == 0) throw Fault("division by zero");
    if (op == Op::divide) {
        const auto x = static_cast<double>(a);
        const auto y = static_cast<double>(b);
        if (std::abs(x) < 0x1p53 && std::abs(y) < 0x1p53) return from_real(x / y);
        return from_real(static_cast<double>(static_cast<long double>(a) / static_cast<long double>(b)));
    }
    const Wide rest = a % b;
    const bool rounded_up = rest != 0 && (rest < 0) != (b < 0);
    if (op == Op::modulo) return from_integer(rounded_up ? rest + b : rest);
    return from_integer(a / b - (rounded_up ? 1 : 0));
}

Wide on_bits(Op op, Wide a, Wide b) {
    if (op == Op::bit_and) return checked(false, a & b);
    if (op == Op::bit_or) return a | b;
    if (op == Op::bit_xor) return checked(false, a ^ b);
    if (b < 0) throw Fault("a shift count is negative");
    if (op == Op::shift_right) return a >> std::min<Wide>(b, 127);
    return a == 0 ? 0 : checked_product(a, integer_power(2, b));
}

Datum on_integers(Op op, Wide a, Wide b) {
    if (op == Op::add) return from_integer(checked_sum(a, b));
    if (op == Op::subtract) return from_integer(checked_sum(a, -b));
    if (op == Op::multiply) return from_integer(checked_product(a, b));
    if (op >= Op::bit_and) return from_integer(on_bits(op, a, b));
    if (op != Op::power) return integer_division(op, a, b);
    if (b < 0) return on_reals(op, static_cast<double>(a), static_cast<double>(b));
    return from_integer(integer_power(a, b));
}

bool can_be_joined(const Datum& datum) { return datum.kind >= Kind::string && datum.kind <= Kind::tuple; }

/// `first` so many times, and then `last`.
Datum joined(const Datum& first, Wide times, const Sequence& last, Budget& budget) {
    const Sequence& part = *first.sequence;
    times = part.size == 0 ? 0 : std::clamp<Wide>(times, 0, max_list_length + 1);
    const Wide length = times * part.size + last.size;
    budget.store(length, length);
    std::string text;
    std::vector<Datum> items;
    for (Wide k = 0; k <= times; ++k) {
        const Sequence& next = k < times ? part : last;
        text += next.text;
        items.insert(items.end(), next.items.begin(), next.items.end());
    }
    return first.kind == Kind::string ? from_text(std::move(text)) : from_items(first.kind, std::move(items));
}

[[noreturn]] void not_a_number(std::string_view text) {
    throw Fault(fmt::format("'{:.40}' is not a number", text));
}

}  // namespace

Datum apply_unary(Op op, const Datum& operand) {
    if (op == Op::logical_not) return from_truth(!is_true(operand));
    if (op == Op::invert) return from_integer(checked(false, ~to_integer(operand)));
    if (operand.is_integer()) return from_integer(op == Op::negate ? -operand.integer : operand.integer);
    return from_real(op == Op::negate ? -to_real(operand) : to_real(operand));
}

Datum apply_binary(Op op, const Datum& a, const Datum& b, Budget& budget) {
    if (a.kind == Kind::boolean && b.kind == Kind::boolean && op >= Op::bit_and && op <= Op::bit_xor) {
        return from_truth(on_bits(op, a.integer, b.integer) != 0);
    }
    if (a.is_integer() && b.is_integer()) return on_integers(op, a.integer, b.integer);
    if (a.is_number() && b.is_number()) return on_reals(op, to_real(a), to_real(b));
    if (op == Op::add && a.kind == b.kind && can_be_joined(a)) return joined(a, 1, *b.sequence, budget);
    if (op == Op::multiply && can_be_joined(a) && b.is_integer()) return joined(a, b.integer, {}, budget);
    if (op == Op::multiply && can_be_joined(b) && a.is_integer()) return joined(b, a.integer, {}, budget);
    throw Fault(fmt::format("this operator cannot take {} and {}", describe(a.kind), describe(b.kind)));
}

bool holds(Relation relation, const Datum& a, const Datum& b, Budget& budget) {
    if (relation >= Relation::in) return contains(b, a, budget) == (relation == Relation::in);
    if (relation >= Relation::equal) return are_equal(a, b, budget) == (relation == Relation::equal);
    const std::partial_ordering order = order_of(a, b, budget);
    if (relation == Relation::less) return std::is_lt(order);
    if (relation == Relation::at_most) return std::is_lteq(order);
    return relation == Relation::greater ? std::is_gt(order) : std::is_gteq(order);
}

Wide whole_part(double value) {
    if (!std::isfinite(value)) throw Fault("infinity and NaN have no integer value");
    if (std::abs(value) >= 0x1p127) integer_too_large();
    return static_cast<Wide>(value);
}

Wide parse_integer(std::string_view digits, int base) {
    if (digits.empty() || digits.back() == '_') not_a_number(digits);
    const std::string_view known = std::string_view("0123456789abcdef").substr(0, base);
    Wide value = 0;
    for (const unsigned char letter : digits) {
        if (letter == '_') continue;
        const std::size_t digit = known.find(static_cast<char>(std::tolower(letter)));
        if (digit == std::string_view::npos) not_a_number(digits);
        value = checked_sum(checked_product(value, base), digit);
    }
    return value;
}

double parse_real(std::string_view text) {
    std::string plain(text);
    std::erase(plain, '_');
    char* end = nullptr;
    const double value = std::strtod(plain.c_str(), &end);
    if (plain.empty() || end != plain.data() + plain.size()) not_a_number(text);
    return value;
}

}  // namespace tutti::detail::expr
