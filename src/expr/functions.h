#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "expr/datum.h"

namespace tutti::detail::expr {

/// Those from `sum` on take the items of a sequence one by one, so the interpreter runs them.
enum class Builtin : std::uint8_t {
    range,
    len,
    abs,
    ceil,
    floor,
    round,
    to_int,
    to_float,
    to_bool,
    to_str,
    gcd,
    pow,
    log,
    math,  ///< Any other function from one float to another.
    sum,
    min,
    max,
    all,
    any,
    list,
};

struct Function {
    std::string_view name;
    Builtin builtin;
    std::size_t fewest_arguments = 1;
    std::size_t most_arguments = 1;
    double (*on_real)(double) = nullptr;
};

/// Throws a Fault for an unknown name or a wrong number of arguments.
const Function& find_function(std::string_view name, std::size_t argument_count);
/// pi, inf and the like.
std::optional<double> find_math_constant(std::string_view name);

Datum call(const Function& function, std::span<const Datum> arguments, Budget& budget);

}  // namespace tutti::detail::expr
