#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "core/element_type.h"

namespace tutti::detail::compute {

/// A checked part of a formula. Its value is an integer of 64 bits, or else real.
struct Term {
    enum class Kind : std::uint8_t {
        number,
        constant,   ///< Or any expression of constants, in parentheses.
        variable,   ///< Its name ends in a mark such as "#3", which makes it unique.
        scalar,     ///< An argument.
        element,    ///< Of an array: the indices.
        operation,  ///< Named as in Python. "if" takes the test first, and "pick" an index and a list.
        loop,       ///< Of a variable: the start and the stop, with `whole` as the step.
        fold,       ///< Loops and filters, then the item.
    };
    Kind kind = Kind::number;
    std::string name;
    std::vector<Term> parts;
    bool is_real = false;
    std::int64_t whole = 0;
    double real = 0;
    ElementType type = ElementType::int64;  ///< Of an element or scalar in memory.
    std::string label;                      ///< The formula that a fold was written in.
    bool is_safe = false;                   ///< A fold that may be computed even where it is not needed.
    bool wraps = false;                     ///< A fold of which only 32 bits are kept.

    bool is(std::string_view operation) const { return kind == Kind::operation && name == operation; }
    bool is_whole(std::int64_t value) const { return kind == Kind::number && !is_real && whole == value; }
    bool is_loop() const { return kind == Kind::loop; }
    bool is_fold() const { return kind == Kind::fold; }
    bool is_element() const { return kind == Kind::element; }
    bool finds_position() const { return is_fold() && name.starts_with("arg"); }
    /// Whether it gives a truth value.
    bool is_test() const;
    const Term& stop() const { return parts[1]; }
    const Term& item() const { return parts.back(); }
};
using Terms = std::vector<Term>;
using NameSet = std::set<std::string>;

/// Positions are 32-bit integers, with room for a whole grid to step past the last.
inline constexpr std::int64_t max_positions = 1'800'000'000;

Term number(std::int64_t value);
Term real_number(double value);
Term constant(const std::string& text);
Term variable(const std::string& name);
Term element(const std::string& array, ElementType type, Terms indices);
Term operation(const std::string& name, Terms operands);
/// Over range(count).
Term loop_over(const std::string& variable, Term count);
Term fold_of(const std::string& name, Terms clauses, Term item, const std::string& label);
Terms variables_of(const Terms& loops);
NameSet names_of_loops(const Terms& loops);

/// As Python. Equal texts mean equal values.
std::string text_of(const Term& term);
/// Without the marks of variables.
std::string unmarked(std::string text);
std::size_t weight_of(const Term& term);
NameSet free_variables(const Term& term);
bool uses_any(const Term& term, const NameSet& variables);
bool uses_only(const Term& term, const NameSet& variables);
bool contains(const Term& term, Term::Kind kind);
/// Whether the constants alone settle its value.
bool is_fixed(const Term& term);

/// Replaces variables.
Term substituted(Term term, const std::map<std::string, Term>& values);
/// Applies `change` to every part, the innermost first.
Term rewritten(Term term, const std::function<Term(Term)>& change);

/// Where a part of a term stands.
struct Place {
    std::vector<const Term*> loops;  ///< Around it, the outermost first.
    bool is_guarded = false;         ///< By a condition or filter.
    bool is_in_varying_loop = false;
    bool is_in_index = false;

    bool is_certain() const { return !is_guarded && !is_in_varying_loop; }
};
/// Calls `meet` for every part, the innermost first.
void visit_parts(const Term& term, const std::function<void(const Term&, const Place&)>& meet,
                 Place place = {});

}  // namespace tutti::detail::compute
