#include "expr/batch.h"

#include <algorithm>

namespace tutti::detail::expr {
namespace {

void store_truths(const Mask& truths, std::size_t count, Column& out) {
    out.type = Column::Type::integer;
    for (std::size_t k = 0; k < count; ++k) out.integers[k] = truths[k] ? 1 : 0;
}

}  // namespace

std::uint64_t Batch::run(std::size_t count, std::uint64_t operations) {
    count_ = count;
    operations_ = operations;
    failed.fill(false);
    Mask all{};
    all.fill(true);
    evaluate(*root_, all, result);
    return root_->weight + operations - operations_;
}

bool Batch::any(const Mask& mask) const {
    for (std::size_t k = 0; k < count_; ++k) {
        if (mask[k] && !failed[k]) return true;
    }
    return false;
}

Mask Batch::where(const Mask& active, const Column& test, bool truth) const {
    Mask mask = active;
    for (std::size_t k = 0; k < count_; ++k) mask[k] &= test.is_true(k) == truth;
    return mask;
}

bool Batch::afford(Wide operations) {
    if (operations > operations_) {
        failed.fill(true);
        return false;
    }
    operations_ -= static_cast<std::uint64_t>(operations);
    return true;
}

void Batch::evaluate(const Node& node, const Mask& active, Column& out) {
    if (node.op == Op::constant) return lanes(active).fill(out, node.constant);
    if (node.op == Op::variable) return lanes(active).copy(out, slots[node.slot]);
    if (node.op == Op::call) return call(node, active, out);
    if (node.op == Op::conditional) return conditional(node, active, out);
    if (node.op == Op::comparison) return comparison(node, active, out);
    if (node.op == Op::logical_and || node.op == Op::logical_or) return short_circuit(node, active, out);
    if (node.op == Op::index && node.children[0].op == Op::constant) {
        evaluate(node.children[1], active, out);
        return lanes(active).gather(node.children[0].constant, out);
    }
    if (node.op < Op::logical_not) return lanes(active).give_up(out);
    evaluate(node.children[0], active, out);
    if (node.children.size() == 1) return lanes(active).unary(node.op, out);
    Column right;
    evaluate(node.children[1], active, right);
    lanes(active).binary(node.op, out, right);
}

void Batch::conditional(const Node& node, const Mask& active, Column& out) {
    evaluate(node.children[0], active, out);
    const Mask taken = where(active, out, true);
    const Mask rest = where(active, out, false);
    if (!any(taken)) return evaluate(node.children[2], rest, out);
    evaluate(node.children[1], taken, out);
    if (!any(rest)) return;
    Column other;
    evaluate(node.children[2], rest, other);
    lanes(rest).merge(out, other);
}

void Batch::short_circuit(const Node& node, const Mask& active, Column& out) {
    evaluate(node.children[0], active, out);
    Mask open = active;
    Column next;
    for (std::size_t k = 1; k < node.children.size(); ++k) {
        open = where(open, out, node.op == Op::logical_and);
        if (!any(open)) return;
        evaluate(node.children[k], open, next);
        lanes(open).merge(out, next);
    }
}

void Batch::comparison(const Node& node, const Mask& active, Column& out) {
    evaluate(node.children[0], active, out);
    Mask holds = active;
    Column right;
    for (std::size_t k = 0; k < node.relations.size(); ++k) {
        const Relation relation = node.relations[k];
        const bool is_last = k + 1 == node.relations.size();
        if (relation >= Relation::in) {
            if (!is_last) return lanes(active).give_up(out);
            membership(node.children[k + 1], relation == Relation::in, out, holds);
        } else {
            evaluate(node.children[k + 1], holds, right);
            lanes(holds).compare(relation, out, right, holds);
            if (!is_last) lanes(holds).copy(out, right);
        }
    }
    store_truths(holds, count_, out);
}

void Batch::membership(const Node& sequence, bool wanted, Column& item, Mask& holds) {
    Mask found{};
    for_each(sequence, holds, 1, [&](Column& candidate, const Mask& active) {
        Mask equal = active;
        lanes(active).compare(Relation::equal, item, candidate, equal);
        for (std::size_t k = 0; k < count_; ++k) found[k] |= equal[k];
    });
    for (std::size_t k = 0; k < count_; ++k) holds[k] &= found[k] == wanted;
}

void Batch::call(const Node& node, const Mask& active, Column& out) {
    const Builtin builtin = node.function->builtin;
    if (builtin == Builtin::min || builtin == Builtin::max) return extreme(node, active, out);
    if (node.children.size() != 1) return lanes(active).give_up(out);
    if (builtin == Builtin::sum) return sum(node, active, out);
    if (builtin == Builtin::all || builtin == Builtin::any) return quantify(node, active, out);
    evaluate(node.children[0], active, out);
    lanes(active).call(*node.function, out);
}

void Batch::sum(const Node& node, const Mask& active, Column& out) {
    lanes(active).fill(out, from_integer(0));
    for_each(node.children[0], active, 1, [&](Column& item, const Mask& taking) {
        lanes(taking).binary(Op::add, item, out);
        lanes(taking).merge(out, item);
    });
}

void Batch::extreme(const Node& node, const Mask& active, Column& out) {
    const Relation better = node.function->builtin == Builtin::min ? Relation::less : Relation::greater;
    lanes(active).fill(out, from_integer(0));
    Mask seen{};
    const Visit consider = [&](Column& item, const Mask& taking) {
        Mask wins = taking;
        lanes(taking).compare(better, item, out, wins);
        for (std::size_t k = 0; k < count_; ++k) {
            wins[k] |= taking[k] && !seen[k];
            seen[k] |= taking[k];
        }
        if (any(wins)) lanes(wins).merge(out, item);
    };
    if (node.children.size() == 1) {
        for_each(node.children[0], active, 1, consider);
    } else {
        Column item;
        for (const Node& child : node.children) {
            evaluate(child, active, item);
            consider(item, active);
        }
    }
    for (std::size_t k = 0; k < count_; ++k) failed[k] |= active[k] && !seen[k];
}

void Batch::quantify(const Node& node, const Mask& active, Column& out) {
    const bool decisive = node.function->builtin == Builtin::any;
    Mask answer{};
    answer.fill(!decisive);
    for_each(node.children[0], active, 1, [&](const Column& item, const Mask& taking) {
        for (std::size_t k = 0; k < count_; ++k) {
            if (taking[k] && item.is_true(k) == decisive) answer[k] = decisive;
        }
    });
    store_truths(answer, count_, out);
}

}  // namespace tutti::detail::expr
