#include <algorithm>

#include "expr/batch.h"

namespace tutti::detail::expr {

void Batch::for_each(const Node& node, const Mask& active, std::uint32_t weight, const Visit& visit) {
    if (node.op == Op::comprehension) return run_clauses(node, 0, active, visit);
    if (node.op == Op::call && node.function->builtin == Builtin::range) {
        return for_range(node, active, weight, visit);
    }
    Column item;
    const bool is_constant = node.op == Op::constant && node.constant.kind > Kind::string;
    if (!is_constant && node.op != Op::list && node.op != Op::tuple) return lanes(active).give_up(item);
    const std::size_t length = is_constant ? length_of(node.constant) : node.children.size();
    if (!afford(Wide{length} * weight)) return;
    for (std::size_t k = 0; k < length && any(active); ++k) {
        if (is_constant) {
            lanes(active).fill(item, item_at(node.constant, k));
        } else {
            evaluate(node.children[k], active, item);
        }
        visit(item, active);
    }
}

void Batch::for_range(const Node& call, const Mask& active, std::uint32_t weight, const Visit& visit) {
    std::array<Column, 3> bounds;
    auto& [next, stop, step] = bounds;
    lanes(active).fill(next, from_integer(0));
    lanes(active).fill(step, from_integer(1));
    for (std::size_t k = 0; k < call.children.size(); ++k) {
        Column& bound = call.children.size() == 1 ? stop : bounds.at(k);
        evaluate(call.children[k], active, bound);
        if (bound.type != Column::Type::integer) return lanes(active).give_up(bound);
    }
    std::array<std::int64_t, max_lanes> lengths{};
    for (std::size_t k = 0; k < count_; ++k) {
        if (!active[k] || failed[k]) continue;
        const Wide length = step.integers[k] == 0
                                ? Wide{max_range_length} + 1
                                : range_length(next.integers[k], stop.integers[k], step.integers[k]);
        failed[k] = length > max_range_length;
        if (!failed[k]) lengths[k] = static_cast<std::int64_t>(length);
    }
    const std::int64_t longest = std::ranges::max(lengths);
    if (!afford(Wide{longest} * weight)) return;
    Mask running{};
    Column item;
    for (std::int64_t turn = 0; turn < longest && any(active); ++turn) {
        item.type = Column::Type::integer;
        for (std::size_t k = 0; k < count_; ++k) {
            running[k] = turn < lengths[k];
            if (running[k] && turn > 0) next.integers[k] += step.integers[k];
            item.integers[k] = next.integers[k];
        }
        visit(item, running);
    }
}

void Batch::run_clauses(const Node& comprehension, std::size_t first, const Mask& active,
                        const Visit& visit) {
    const Node& clause = comprehension.children[first];
    Column value;
    if (clause.op != Op::loop) {
        evaluate(clause, active, value);
        if (first + 1 == comprehension.children.size()) return visit(value, active);
        const Mask passing = where(active, value, true);
        if (any(passing)) run_clauses(comprehension, first + 1, passing, visit);
        return;
    }
    // A sequence with loops of its own would share slots with the loops that it feeds.
    if (clause.children.size() != 2 || clause.children[0].op == Op::comprehension) {
        return lanes(active).give_up(value);
    }
    for_each(clause.children[0], active, comprehension.weight, [&](const Column& item, const Mask& running) {
        lanes(running).copy(slots[clause.slot], item);
        run_clauses(comprehension, first + 1, running, visit);
    });
}

}  // namespace tutti::detail::expr
