#include "expr/column.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <functional>
#include <limits>

#include "expr/arithmetic.h"

namespace tutti::detail::expr {
namespace {

using Int = std::int64_t;
using Type = Column::Type;

/// Leaves negative divisors to the interpreter.
template <bool remainder>
bool divide_lane(Int& a, Int b) {
    if (b <= 0) return true;
    if ((b & (b - 1)) == 0) {
        a = remainder ? a & (b - 1) : a >> __builtin_ctzll(b);
    } else if (((a | b) >> 32) == 0) {  // Several times faster than a 64-bit division.
        const auto x = static_cast<std::uint32_t>(a);
        const auto y = static_cast<std::uint32_t>(b);
        a = remainder ? x % y : x / y;
    } else {
        const Int rest = a % b;
        a = remainder ? rest + (rest < 0 ? b : 0) : a / b - (rest < 0 ? 1 : 0);
    }
    return false;
}

bool raise_lane(Int& a, Int exponent) {
    if (exponent < 0) return true;
    Int base = a;
    for (a = 1; exponent > 0; exponent >>= 1) {
        if ((exponent & 1) != 0 && __builtin_mul_overflow(a, base, &a)) return true;
        if (exponent > 1 && __builtin_mul_overflow(base, base, &base)) return true;
    }
    return false;
}

bool shift_lane_left(Int& a, Int b) { return b < 0 || b > 62 || __builtin_mul_overflow(a, Int{1} << b, &a); }

template <class Numbers>
void compare_lanes(Relation relation, const Numbers& a, const Numbers& b, std::size_t count, Mask& holds) {
    const auto run = [&](auto test) {
        for (std::size_t k = 0; k < count; ++k) holds[k] &= test(a[k], b[k]);
    };
    if (relation == Relation::less) return run(std::less{});
    if (relation == Relation::at_most) return run(std::less_equal{});
    if (relation == Relation::greater) return run(std::greater{});
    if (relation == Relation::at_least) return run(std::greater_equal{});
    return relation == Relation::equal ? run(std::equal_to{}) : run(std::not_equal_to{});
}

}  // namespace

template <class Numbers, class Step>
void Lanes::each(Numbers& a, const Numbers& b, Step step) const {
    auto* x = a.data();
    const auto* y = b.data();
    for (std::size_t k = 0, end = count; k < end; ++k) {
        if (step(x[k], y[k])) fail(k);
    }
}

void Lanes::give_up(Column& out) const {
    for (std::size_t k = 0; k < count; ++k) fail(k);
    fill(out, from_integer(0));
}

void Lanes::fill(Column& out, const Datum& value) const {
    if (value.kind == Kind::real) {
        out.type = Type::real;
        std::fill_n(out.reals.data(), count, value.real);
    } else if (value.is_integer() && fits_int64(value.integer)) {
        out.type = Type::integer;
        std::fill_n(out.integers.data(), count, static_cast<Int>(value.integer));
    } else {
        give_up(out);
    }
}

void Lanes::copy(Column& out, const Column& from) const {
    out.type = from.type;
    if (from.type == Type::other) return give_up(out);
    if (from.type == Type::integer) {
        std::copy_n(from.integers.data(), count, out.integers.data());
    } else {
        std::copy_n(from.reals.data(), count, out.reals.data());
    }
}

void Lanes::widen(Column& column, bool exactly) const {
    if (column.type != Type::integer) return;
    for (std::size_t k = 0; k < count; ++k) {
        column.reals[k] = static_cast<double>(column.integers[k]);
        if (exactly && std::abs(column.reals[k]) >= 0x1p53) fail(k);
    }
}

void Lanes::on_integers(Op op, Column& a, const Column& b) const {
    const auto run = [&](auto step) { each(a.integers, b.integers, step); };
    const auto run_safe = [&](auto f) { run([&](Int& x, Int y) { return x = f(x, y), false; }); };
    if (op == Op::add) return run([](Int& x, Int y) { return __builtin_add_overflow(x, y, &x); });
    if (op == Op::subtract) return run([](Int& x, Int y) { return __builtin_sub_overflow(x, y, &x); });
    if (op == Op::multiply) return run([](Int& x, Int y) { return __builtin_mul_overflow(x, y, &x); });
    if (op == Op::floor_divide) return run([](Int& x, Int y) { return divide_lane<false>(x, y); });
    if (op == Op::modulo) return run([](Int& x, Int y) { return divide_lane<true>(x, y); });
    if (op == Op::power) return run(raise_lane);
    if (op == Op::bit_and) return run_safe(std::bit_and{});
    if (op == Op::bit_or) return run_safe(std::bit_or{});
    if (op == Op::bit_xor) return run_safe(std::bit_xor{});
    if (op == Op::shift_left) return run(shift_lane_left);
    run([](Int& x, Int y) { return x >>= std::clamp<Int>(y, 0, 63), y < 0; });
}

void Lanes::on_reals(Op op, Column& a, const Column& b) const {
    const auto run = [&](auto step) { each(a.reals, b.reals, step); };
    a.type = Type::real;
    if (op == Op::add) return run([](double& x, double y) { return x += y, false; });
    if (op == Op::subtract) return run([](double& x, double y) { return x -= y, false; });
    if (op == Op::multiply) return run([](double& x, double y) { return x *= y, false; });
    if (op == Op::divide) return run([](double& x, double y) { return x /= y, y == 0; });
    if (op == Op::modulo) return run([](double& x, double y) { return x = real_modulo(x, y), y == 0; });
    if (op == Op::power)
        return run([](double& x, double y) { return x = std::pow(x, y), !std::isfinite(x); });
    if (op != Op::floor_divide) return give_up(a);
    run([](double& x, double y) { return x = real_floor_divide(x, y), y == 0; });
}

void Lanes::binary(Op op, Column& a, Column& b) const {
    const bool has_real = a.type == Type::real || b.type == Type::real;
    const bool may_be_integers = !has_real && op != Op::divide;
    if (may_be_integers && a.type == Type::integer && b.type == Type::integer) return on_integers(op, a, b);
    if (may_be_integers && op > Op::multiply) return give_up(a);
    widen(a, !has_real);
    widen(b, !has_real);
    on_reals(op, a, b);
    if (!may_be_integers) return;
    // Floats add and multiply integers exactly while the results are small, but an integer has no -0.
    a.type = Type::mixed;
    each(a.reals, a.reals,
         [](double x, double) { return std::abs(x) >= 0x1p53 || (x == 0 && std::signbit(x)); });
}

void Lanes::unary(Op op, Column& a) const {
    if (op == Op::identity) return;
    if (op == Op::logical_not) {
        for (std::size_t k = 0; k < count; ++k) a.integers[k] = a.is_true(k) ? 0 : 1;
        a.type = Type::integer;
    } else if (a.type == Type::integer) {
        const Int from = op == Op::invert ? -1 : 0;
        each(a.integers, a.integers, [&](Int& x, Int y) { return __builtin_sub_overflow(from, y, &x); });
    } else if (a.type == Type::real && op == Op::negate) {
        for (std::size_t k = 0; k < count; ++k) a.reals[k] = -a.reals[k];
    } else {
        give_up(a);
    }
}

void Lanes::call(const Function& function, Column& a) const {
    const Builtin builtin = function.builtin;
    if (builtin == Builtin::abs && a.type == Type::integer) {
        each(a.integers, a.integers, [](Int& x, Int y) { return y < 0 && __builtin_sub_overflow(0, y, &x); });
    } else if (builtin == Builtin::abs) {
        for (std::size_t k = 0; k < count; ++k) a.reals[k] = std::abs(a.reals[k]);
    } else if (builtin == Builtin::to_bool) {
        unary(Op::logical_not, a);
        unary(Op::logical_not, a);
    } else if (builtin == Builtin::to_float) {
        widen(a, false);
        a.type = Type::real;
    } else if (builtin == Builtin::math || builtin == Builtin::log) {
        widen(a, false);
        a.type = Type::real;
        each(a.reals, a.reals,
             [&](double& x, double y) { return x = function.on_real(y), !std::isfinite(x); });
    } else if (function.on_real == nullptr) {
        give_up(a);
    } else if (a.type != Type::integer) {
        a.type = Type::integer;
        for (std::size_t k = 0; k < count; ++k) {
            const bool fits = std::abs(a.reals[k]) < 0x1p62;
            a.integers[k] = fits ? static_cast<Int>(function.on_real(a.reals[k])) : 0;
            if (!fits) fail(k);
        }
    }
}

void Lanes::compare(Relation relation, Column& a, Column& b, Mask& holds) const {
    if (a.type == Type::integer && b.type == Type::integer) {
        return compare_lanes(relation, a.integers, b.integers, count, holds);
    }
    widen(a, true);
    widen(b, true);
    compare_lanes(relation, a.reals, b.reals, count, holds);
}

void Lanes::gather(const Datum& sequence, Column& positions) const {
    if (positions.type != Type::integer || sequence.is_number() || length_of(sequence) == 0) {
        return give_up(positions);
    }
    auto& at = positions.integers;
    const auto length = static_cast<Int>(length_of(sequence));
    each(at, at, [&](Int& x, Int y) {
        const bool inside = y >= -length && y < length;
        return x = !inside ? 0 : y < 0 ? y + length : y, !inside;
    });
    const ArrayView& array = sequence.sequence->array;
    if (sequence.kind == Kind::array && array.type == ElementType::float32) {
        positions.type = Type::real;
        for (std::size_t k = 0; k < count; ++k) {
            float element = 0;
            std::memcpy(&element, static_cast<const char*>(array.data) + at[k] * sizeof element,
                        sizeof element);
            positions.reals[k] = element;
        }
        return;
    }
    const bool reals = item_at(sequence, 0).kind == Kind::real;
    positions.type = reals ? Type::real : Type::integer;
    for (std::size_t k = 0; k < count; ++k) {
        const Datum item = item_at(sequence, at[k]);
        if (reals ? item.kind != Kind::real : !item.is_integer() || !fits_int64(item.integer)) fail(k);
        positions.reals[k] = item.real;
        at[k] = static_cast<Int>(item.integer);
    }
}

void Lanes::merge(Column& out, Column& from) const {
    if (std::all_of(active.data(), active.data() + count, std::identity{})) return copy(out, from);
    if (out.type != from.type) {
        Mask kept{};
        for (std::size_t k = 0; k < count; ++k) kept[k] = !active[k];
        Lanes(count, kept, failed).widen(out, true);
        widen(from, true);
        out.type = Type::mixed;
    }
    if (out.type == Type::integer) {
        for (std::size_t k = 0; k < count; ++k)
            out.integers[k] = active[k] ? from.integers[k] : out.integers[k];
    } else {
        for (std::size_t k = 0; k < count; ++k) out.reals[k] = active[k] ? from.reals[k] : out.reals[k];
    }
}

}  // namespace tutti::detail::expr
