#pragma once

#include <vector>

#include "expr/syntax.h"

namespace tutti::detail::expr {

/// Evaluates bound nodes one value at a time. It defines what every expression means.
class Interpreter {
public:
    Datum value_of(const Node& node);
    /// The items of a sequence, within the limit on lists.
    std::vector<Datum> items_of(const Node& node);

    std::vector<Datum> slots;
    Budget budget;

private:
    /// These call `visit` with each item until it returns false, and then return false too.
    template <class Visit>
    bool for_each(const Node& node, const Visit& visit);
    template <class Visit>
    bool run_clauses(const Node& comprehension, std::size_t first, const Visit& visit);

    void assign(const Node& loop, Datum item);
    std::vector<Datum> children_of(const Node& node);
    Datum subscript(const Node& node);
    Datum compare(const Node& node);
    Datum short_circuit(const Node& node);
    Datum run_call(const Node& node);
    Datum sum(const Node& node);
    Datum extreme(const Node& node, Relation better);
};

}  // namespace tutti::detail::expr
