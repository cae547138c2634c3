#include "expr/interpreter.h"

#include <fmt/core.h>

#include <optional>

#include "expr/arithmetic.h"
#include "expr/functions.h"

namespace tutti::detail::expr {

template <class Visit>
bool Interpreter::for_each(const Node& node, const Visit& visit) {
    if (node.op == Op::comprehension) return run_clauses(node, 0, visit);
    const Datum sequence = value_of(node);
    const std::size_t length = length_of(sequence);
    budget.spend(length);
    for (std::size_t k = 0; k < length; ++k) {
        if (!visit(item_at(sequence, k))) return false;
    }
    return true;
}

template <class Visit>
bool Interpreter::run_clauses(const Node& comprehension, std::size_t first, const Visit& visit) {
    const Node& clause = comprehension.children[first];
    if (first + 1 == comprehension.children.size()) return visit(value_of(clause));
    if (clause.op != Op::loop) {
        return !is_true(value_of(clause)) || run_clauses(comprehension, first + 1, visit);
    }
    const Datum sequence = value_of(clause.children[0]);
    const std::size_t length = length_of(sequence);
    budget.spend(Wide{length} * comprehension.weight);
    for (std::size_t k = 0; k < length; ++k) {
        assign(clause, item_at(sequence, k));
        if (!run_clauses(comprehension, first + 1, visit)) return false;
    }
    return true;
}

void Interpreter::assign(const Node& loop, Datum item) {
    const std::size_t targets = loop.children.size() - 1;
    if (targets == 1) {
        slots[loop.slot] = std::move(item);
        return;
    }
    if (length_of(item) != targets) {
        throw Fault(fmt::format("cannot unpack {} values into {} names", length_of(item), targets));
    }
    for (std::size_t k = 0; k < targets; ++k) slots[loop.slot + k] = item_at(item, k);
}

std::vector<Datum> Interpreter::items_of(const Node& node) {
    std::vector<Datum> items;
    for_each(node, [&](Datum item) {
        budget.store(1, items.size() + 1);
        items.push_back(std::move(item));
        return true;
    });
    return items;
}

std::vector<Datum> Interpreter::children_of(const Node& node) {
    std::vector<Datum> values;
    values.reserve(node.children.size());
    for (const Node& child : node.children) values.push_back(value_of(child));
    return values;
}

Datum Interpreter::subscript(const Node& node) {
    const Datum sequence = value_of(node.children[0]);
    const Wide position = to_integer(value_of(node.children[1]));
    const Wide length = length_of(sequence);
    if (position < -length || position >= length) {
        throw Fault(
            fmt::format("index {} is outside {} of length {}", position, describe(sequence.kind), length));
    }
    return item_at(sequence, static_cast<std::size_t>(position < 0 ? position + length : position));
}

Datum Interpreter::compare(const Node& node) {
    Datum left = value_of(node.children[0]);
    for (std::size_t k = 0; k < node.relations.size(); ++k) {
        Datum right = value_of(node.children[k + 1]);
        if (!holds(node.relations[k], left, right, budget)) return from_truth(false);
        left = std::move(right);
    }
    return from_truth(true);
}

Datum Interpreter::short_circuit(const Node& node) {
    Datum value;
    for (const Node& child : node.children) {
        value = value_of(child);
        if (is_true(value) == (node.op == Op::logical_or)) break;
    }
    return value;
}

Datum Interpreter::sum(const Node& node) {
    Datum total = node.children.size() == 2 ? value_of(node.children[1]) : from_integer(0);
    for_each(node.children[0], [&](const Datum& item) {
        total = apply_binary(Op::add, total, item, budget);
        return true;
    });
    return total;
}

Datum Interpreter::extreme(const Node& node, Relation better) {
    std::optional<Datum> best;
    const auto consider = [&](Datum item) {
        if (!best || holds(better, item, *best, budget)) best = std::move(item);
        return true;
    };
    if (node.children.size() == 1) {
        for_each(node.children[0], consider);
    } else {
        for (const Node& child : node.children) consider(value_of(child));
    }
    if (!best) throw Fault(fmt::format("{}() of an empty list", node.function->name));
    return *best;
}

Datum Interpreter::run_call(const Node& node) {
    const Node& first = node.children[0];
    switch (node.function->builtin) {
        case Builtin::sum:
            return sum(node);
        case Builtin::min:
            return extreme(node, Relation::less);
        case Builtin::max:
            return extreme(node, Relation::greater);
        case Builtin::all:
            return from_truth(for_each(first, [](const Datum& item) { return is_true(item); }));
        case Builtin::any:
            return from_truth(!for_each(first, [](const Datum& item) { return !is_true(item); }));
        case Builtin::list:
            return from_items(Kind::list, items_of(first));
        default:
            return call(*node.function, children_of(node), budget);
    }
}

Datum Interpreter::value_of(const Node& node) {
    switch (node.op) {
        case Op::constant:
            return node.constant;
        case Op::variable:
            return slots[node.slot];
        case Op::list:
        case Op::tuple:
            budget.store(node.children.size(), node.children.size());
            return from_items(node.op == Op::list ? Kind::list : Kind::tuple, children_of(node));
        case Op::comprehension:
            return from_items(Kind::list, items_of(node));
        case Op::index:
            return subscript(node);
        case Op::call:
            return run_call(node);
        case Op::conditional:
            return value_of(node.children[is_true(value_of(node.children[0])) ? 1 : 2]);
        case Op::comparison:
            return compare(node);
        case Op::logical_and:
        case Op::logical_or:
            return short_circuit(node);
        default:
            break;
    }
    const Datum left = value_of(node.children[0]);
    if (node.children.size() == 1) return apply_unary(node.op, left);
    return apply_binary(node.op, left, value_of(node.children[1]), budget);
}

}  // namespace tutti::detail::expr
