#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "expr/datum.h"

namespace tutti::detail::expr {

enum class Op : std::uint8_t {
    constant,
    name,
    variable,  ///< A name that was bound to a slot.
    list,
    tuple,
    index,
    call,
    comprehension,  ///< Loops and filters, then the element.
    loop,           ///< The sequence, then the names that take its items.
    conditional,    ///< The test, then the two values.
    comparison,
    logical_and,
    logical_or,
    logical_not,
    negate,
    identity,
    invert,
    add,
    subtract,
    multiply,
    divide,
    floor_divide,
    modulo,
    power,
    bit_and,
    bit_or,
    bit_xor,
    shift_left,
    shift_right,
};

enum class Relation : std::uint8_t { less, at_most, greater, at_least, equal, unequal, in, not_in };

struct Function;

struct Node {
    Op op = Op::constant;
    std::vector<Node> children;
    std::vector<Relation> relations;  ///< Between a comparison's children.
    const Function* function = nullptr;
    std::string name;
    Datum constant;
    std::uint32_t slot = 0;
    std::uint32_t depth = 1;
    std::uint32_t weight = 1;  ///< The number of nodes, for budgets.
    bool varies = false;       ///< Whether it uses a variable that is set outside it.
};

struct Token {
    enum class Type : std::uint8_t { literal, word, symbol, end };
    Type type = Type::end;
    std::string_view text;
    Datum value;
};

/// The last token is the end. The tokens point into `text`.
std::vector<Token> tokenize(std::string_view text);
Node parse(std::string_view text);
/// Also takes `x[i, j]`, whose index is a tuple, and prod, argmin and argmax, whose calls have only a name.
Node parse_formula(std::string_view text);

}  // namespace tutti::detail::expr
