#include "expr/functions.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numbers>

#include "expr/arithmetic.h"

namespace tutti::detail::expr {
namespace {

constexpr std::size_t any_number = max_text_length;

constexpr std::array known_functions{
    Function{"range", Builtin::range, 1, 3},
    Function{"len", Builtin::len},
    Function{"abs", Builtin::abs},
    Function{"ceil", Builtin::ceil, 1, 1, [](double x) { return std::ceil(x); }},
    Function{"floor", Builtin::floor, 1, 1, [](double x) { return std::floor(x); }},
    Function{"round", Builtin::round, 1, 2, [](double x) { return std::nearbyint(x); }},
    Function{"int", Builtin::to_int, 1, 1, [](double x) { return std::trunc(x); }},
    Function{"float", Builtin::to_float},
    Function{"bool", Builtin::to_bool},
    Function{"str", Builtin::to_str},
    Function{"gcd", Builtin::gcd, 1, any_number},
    Function{"pow", Builtin::pow, 2, 2},
    Function{"log", Builtin::log, 1, 2, [](double x) { return std::log(x); }},
    Function{"log2", Builtin::math, 1, 1, [](double x) { return std::log2(x); }},
    Function{"log10", Builtin::math, 1, 1, [](double x) { return std::log10(x); }},
    Function{"sqrt", Builtin::math, 1, 1, [](double x) { return std::sqrt(x); }},
    Function{"exp", Builtin::math, 1, 1, [](double x) { return std::exp(x); }},
    Function{"sin", Builtin::math, 1, 1, [](double x) { return std::sin(x); }},
    Function{"cos", Builtin::math, 1, 1, [](double x) { return std::cos(x); }},
    Function{"tan", Builtin::math, 1, 1, [](double x) { return std::tan(x); }},
    Function{"tanh", Builtin::math, 1, 1, [](double x) { return std::tanh(x); }},
    Function{"erf", Builtin::math, 1, 1, [](double x) { return std::erf(x); }},
    Function{"sum", Builtin::sum, 1, 2},
    Function{"min", Builtin::min, 1, any_number},
    Function{"max", Builtin::max, 1, any_number},
    Function{"all", Builtin::all},
    Function{"any", Builtin::any},
    Function{"list", Builtin::list},
};

/// Unlike the built-in pow, it always gives a float.
constexpr Function math_pow{"math.pow", Builtin::pow, 2, 2};

std::string_view without_module(std::string_view name) {
    return name.starts_with("math.") ? name.substr(5) : name;
}

double call_math(const Function& function, const Datum& argument) {
    const double x = to_real(argument);
    const double y = function.on_real(x);
    if ((std::isnan(y) && !std::isnan(x)) || (std::isinf(y) && std::isfinite(x))) {
        throw Fault(fmt::format("{}({}) has no finite value", function.name, python_text(argument)));
    }
    return y;
}

Datum call_range(std::span<const Datum> bounds) {
    if (bounds.size() == 1) return from_range(0, to_integer(bounds[0]), 1);
    const Wide step = bounds.size() == 3 ? to_integer(bounds[2]) : 1;
    return from_range(to_integer(bounds[0]), to_integer(bounds[1]), step);
}

Datum call_gcd(std::span<const Datum> numbers) {
    Wide a = 0;
    for (const Datum& number : numbers) {
        for (Wide b = to_integer(number); b != 0; std::swap(a, b)) a %= b;
    }
    return from_integer(a < 0 ? -a : a);
}

Datum round_to_digits(const Datum& number, Wide digits) {
    if (digits < 0) throw Fault("round() cannot take a negative number of digits");
    if (number.is_integer()) return from_integer(number.integer);
    const int places = static_cast<int>(std::min<Wide>(digits, 330));
    return from_real(parse_real(fmt::format("{:.{}f}", to_real(number), places)));
}

Datum to_whole(const Function& function, const Datum& argument) {
    if (argument.is_integer()) return from_integer(argument.integer);
    if (function.builtin != Builtin::to_int || argument.kind != Kind::string) {
        return from_integer(whole_part(function.on_real(to_real(argument))));
    }
    const std::string_view text = argument.sequence->text;
    const bool negative = text.starts_with('-');
    const Wide magnitude = parse_integer(text.substr(negative || text.starts_with('+') ? 1 : 0), 10);
    return from_integer(negative ? -magnitude : magnitude);
}

}  // namespace

const Function& find_function(std::string_view name, std::size_t argument_count) {
    const auto* found = std::ranges::find(known_functions, without_module(name), &Function::name);
    if (found == known_functions.end()) {
        std::vector<std::string> names;
        names.reserve(known_functions.size());
        for (const Function& function : known_functions) names.emplace_back(function.name);
        throw Fault(fmt::format("unknown function '{}'{}", name, suggest(without_module(name), names)));
    }
    if (argument_count < found->fewest_arguments || argument_count > found->most_arguments) {
        throw Fault(fmt::format("{}() cannot take {} argument{}", name, argument_count,
                                argument_count == 1 ? "" : "s"));
    }
    return name == math_pow.name ? math_pow : *found;
}

std::optional<double> find_math_constant(std::string_view name) {
    if (name == "math.e") return std::numbers::e;
    name = without_module(name);
    if (name == "pi") return std::numbers::pi;
    if (name == "inf") return std::numeric_limits<double>::infinity();
    if (name == "nan") return std::numeric_limits<double>::quiet_NaN();
    return std::nullopt;
}

Datum call(const Function& function, std::span<const Datum> arguments, Budget& budget) {
    const Datum& x = arguments[0];
    if (x.kind == Kind::string) budget.spend(length_of(x));
    switch (function.builtin) {
        case Builtin::range:
            return call_range(arguments);
        case Builtin::len:
            return from_integer(length_of(x));
        case Builtin::abs:
            if (x.is_integer()) return from_integer(x.integer < 0 ? -x.integer : x.integer);
            return from_real(std::abs(to_real(x)));
        case Builtin::to_float:
            return from_real(x.kind == Kind::string ? parse_real(x.sequence->text) : to_real(x));
        case Builtin::to_bool:
            return from_truth(is_true(x));
        case Builtin::to_str:
            return from_text(python_text(x));
        case Builtin::gcd:
            return call_gcd(arguments);
        case Builtin::pow:
            return apply_binary(Op::power, &function == &math_pow ? from_real(to_real(x)) : x, arguments[1],
                                budget);
        case Builtin::log:
        case Builtin::math:
            if (arguments.size() == 1) return from_real(call_math(function, x));
            return apply_binary(Op::divide, from_real(call_math(function, x)),
                                from_real(call_math(function, arguments[1])), budget);
        default:
            return arguments.size() == 1 ? to_whole(function, x)
                                         : round_to_digits(x, to_integer(arguments[1]));
    }
}

}  // namespace tutti::detail::expr
