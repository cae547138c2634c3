#pragma once

#include <cstdint>
#include <vector>

#include "expr/formula.h"

namespace tutti::detail {

/// A restriction, or one of the parts that `and` joins in it.
struct Condition {
    const Expression* restriction = nullptr;
    std::vector<std::size_t> parameters;  ///< The formula's inputs: those it uses that have several values.
    expr::Formula formula;
};

std::vector<Condition> conditions_of(const std::vector<Expression>& restrictions,
                                     const std::vector<Parameter>& parameters, Scope scope);

/// Throws the InputError of the first condition that raises for this configuration.
[[noreturn]] void report_raising(const std::vector<Condition>& conditions,
                                 const std::vector<Parameter>& parameters, const Point& point);

}  // namespace tutti::detail
