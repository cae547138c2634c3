#pragma once

#include <functional>
#include <vector>

#include "expr/column.h"
#include "expr/formula.h"

namespace tutti::detail::expr {

/// Evaluates a formula for many inputs at once, one node at a time. It handles numbers and never raises:
/// the lanes that it marks as failed are for the Interpreter.
class Batch {
public:
    explicit Batch(const Formula& formula) : slots(formula.slot_count), root_(&formula.root) {}

    /// Evaluates the first `count` lanes, each within `operations`. Returns how many a lane took.
    std::uint64_t run(std::size_t count, std::uint64_t operations = max_operations);

    std::vector<Column> slots;  ///< The caller sets the inputs.
    Column result;
    Mask failed{};

private:
    using Visit = std::function<void(Column& item, const Mask& active)>;

    Lanes lanes(const Mask& active) { return {count_, active, failed}; }
    bool any(const Mask& mask) const;
    Mask where(const Mask& active, const Column& test, bool truth) const;
    bool afford(Wide operations);

    void evaluate(const Node& node, const Mask& active, Column& out);
    void conditional(const Node& node, const Mask& active, Column& out);
    void short_circuit(const Node& node, const Mask& active, Column& out);
    void comparison(const Node& node, const Mask& active, Column& out);
    void membership(const Node& sequence, bool wanted, Column& item, Mask& holds);
    void call(const Node& node, const Mask& active, Column& out);
    void sum(const Node& node, const Mask& active, Column& out);
    void extreme(const Node& node, const Mask& active, Column& out);
    void quantify(const Node& node, const Mask& active, Column& out);

    /// `weight` is what the caller does with each item.
    void for_each(const Node& node, const Mask& active, std::uint32_t weight, const Visit& visit);
    void for_range(const Node& call, const Mask& active, std::uint32_t weight, const Visit& visit);
    void run_clauses(const Node& comprehension, std::size_t first, const Mask& active, const Visit& visit);

    const Node* root_;
    std::size_t count_ = 0;
    std::uint64_t operations_ = 0;
};

}  // namespace tutti::detail::expr
