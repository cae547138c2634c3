#include "expr/formula.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <set>

#include "expr/functions.h"
#include "expr/interpreter.h"

namespace tutti::detail::expr {
namespace {

constexpr std::size_t no_slot = std::numeric_limits<std::size_t>::max();

class Binder {
public:
    Binder(const Scope& scope, const std::vector<std::string>& inputs)
        : slot_count(inputs.size()), scope_(scope), variables_(inputs.begin(), inputs.end()) {}

    /// Returns the lowest slot that the node uses.
    std::size_t bind(Node& node) {
        const std::size_t outer = variables_.size();
        std::size_t lowest = node.op == Op::name ? resolve(node) : no_slot;
        for (Node& child : node.children) {
            lowest = std::min(lowest, child.op == Op::loop ? bind_loop(child) : bind(child));
        }
        variables_.resize(outer);
        node.varies = lowest < outer;
        return lowest;
    }

    std::size_t slot_count;

private:
    std::size_t bind_loop(Node& loop) {
        const std::size_t lowest = bind(loop.children[0]);
        loop.slot = static_cast<std::uint32_t>(variables_.size());
        loop.varies = true;
        for (std::size_t k = 1; k < loop.children.size(); ++k) variables_.emplace_back(loop.children[k].name);
        slot_count = std::max(slot_count, variables_.size());
        return lowest;
    }

    std::size_t resolve(Node& node) const {
        for (std::size_t slot = variables_.size(); slot-- > 0;) {
            if (variables_[slot] != node.name) continue;
            node.op = Op::variable;
            node.slot = static_cast<std::uint32_t>(slot);
            return slot;
        }
        node.op = Op::constant;
        node.constant = look_up(node.name);
        return no_slot;
    }

    Datum look_up(const std::string& name) const {
        if (const auto found = scope_.values.find(name); found != scope_.values.end()) {
            return from_value(found->second);
        }
        if (const auto found = scope_.arrays.find(name); found != scope_.arrays.end()) {
            return from_array(found->second);
        }
        if (const auto constant = find_math_constant(name)) return from_real(*constant);
        std::vector<std::string> known(variables_.begin(), variables_.end());
        for (const auto& entry : scope_.values) known.push_back(entry.first);
        for (const auto& entry : scope_.arrays) known.push_back(entry.first);
        throw Fault(unknown_name(name, known));
    }

    const Scope& scope_;
    std::vector<std::string_view> variables_;
};

void fold(Node& node, Interpreter& interpreter) {
    if (node.op == Op::constant || node.op == Op::name) return;
    if (node.varies) {
        node.weight = 1;
        for (Node& child : node.children) {
            fold(child, interpreter);
            node.weight += child.weight;
        }
        return;
    }
    try {
        node = Node{.constant = interpreter.value_of(node)};
    } catch (const Fault&) {
        return;  // It raises again if an evaluation reaches it.
    }
}

void collect_names(const Node& node, std::vector<std::string_view>& bound, std::set<std::string_view>& seen,
                   std::vector<std::string>& names) {
    if (node.op == Op::name && std::ranges::find(bound, node.name) == bound.end() &&
        seen.insert(node.name).second) {
        names.push_back(node.name);
    }
    const std::size_t outer = bound.size();
    for (const Node& child : node.children) {
        const bool is_loop = child.op == Op::loop;
        collect_names(is_loop ? child.children[0] : child, bound, seen, names);
        for (std::size_t k = 1; is_loop && k < child.children.size(); ++k) {
            bound.emplace_back(child.children[k].name);
        }
    }
    bound.resize(outer);
}

}  // namespace

Formula bind_names(Node root, const Scope& scope, const std::vector<std::string>& inputs) {
    Binder binder(scope, inputs);
    binder.bind(root);
    return {std::move(root), binder.slot_count};
}

void fold_constants(Formula& formula, std::uint64_t operations) {
    Interpreter interpreter{std::vector<Datum>(formula.slot_count), {operations}};
    fold(formula.root, interpreter);
}

std::vector<std::string> free_names(const Node& root) {
    std::vector<std::string_view> bound;
    std::set<std::string_view> seen;
    std::vector<std::string> names;
    collect_names(root, bound, seen, names);
    return names;
}

std::string unknown_name(const std::string& name, const std::vector<std::string>& known) {
    return fmt::format("unknown name '{:.100}'{}", name, suggest(name, known));
}

void report(const Expression& expression, const Fault& fault, const std::string& values) {
    constexpr std::size_t longest_quote = 160;
    fail_at(expression.origin, fmt::format("in \"{:.{}}{}\"{}{}: {}", expression.text, longest_quote,
                                           expression.text.size() > longest_quote ? "..." : "",
                                           values.empty() ? "" : " with ", values, fault.what()));
}

}  // namespace tutti::detail::expr
