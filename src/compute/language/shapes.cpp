#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "compute/language/formulas.h"
#include "compute/language/linear.h"

namespace tutti::detail::compute {
namespace {

bool is_known(const Term& length) { return length.name != unknown_length().name; }

/// The index at its largest in these loops, as far as it is linear in them.
Linear largest_value(const Term& index, const std::vector<const Term*>& loops) {
    Linear value(index);
    for (std::size_t k = loops.size(); k-- > 0;) {
        const Term& loop = *loops[k];
        if (loop.whole != 1 || !is_known(loop.stop())) continue;
        const std::int64_t factor = value.take(loop.name);
        value.add(factor > 0 ? minus(loop.stop(), number(1)) : loop.parts[0], factor);
    }
    return value;
}

/// Combines the bounds of one axis by "min" or "max".
class Bounds {
public:
    explicit Bounds(std::string combination) : combination_(std::move(combination)) {}

    void add(const Term& bound) {
        if (!is_fixed(bound) || !seen_.insert(text_of(bound)).second) return;
        const Term gain = minus(bound, length);
        if (is_known(length) && gain.kind != Term::Kind::number) {
            length = operation(combination_, {length, bound});
        } else if (!is_known(length) || (gain.whole > 0) == (combination_ == "max")) {
            length = bound;
        }
    }

    Term length = unknown_length();

private:
    std::string combination_;
    NameSet seen_;
};

/// The most that keeps the formula's own reads in range.
Term length_by_reads(const Formulas& formulas, const Formula& formula, const std::string& index,
                     bool guarded) {
    Bounds bounds("min");
    visit_parts(formula.value, [&](const Term& read, const Place& place) {
        if (!read.is_element() || place.is_guarded != guarded) return;
        for (std::size_t k = 0; k < read.parts.size(); ++k) {
            const Term& length = formulas.arrays.at(read.name).shape[k];
            if (!is_known(length) || (guarded && read.parts[k].kind != Term::Kind::variable)) continue;
            Linear rest = largest_value(read.parts[k], place.loops);
            const std::int64_t factor = rest.take(index);
            if (factor <= 0) continue;
            const Term room = minus(length, rest.term());
            bounds.add(factor == 1 ? room
                                   : operation("//", {plus(room, number(factor - 1)), number(factor)}));
        }
    });
    return bounds.length;
}

/// The least that the other formulas need.
Term length_by_uses(const Formulas& formulas, const std::string& array, std::size_t axis) {
    Bounds bounds("max");
    for (const Formula& user : formulas.list) {
        Place top;
        for (const Term& loop : user.axes) top.loops.push_back(&loop);
        const auto meet = [&](const Term& read, const Place& place) {
            if (!read.is_element() || read.name != array) return;
            if (place.is_guarded && read.parts[axis].kind != Term::Kind::variable) return;
            bounds.add(plus(largest_value(read.parts[axis], place.loops).term(), number(1)));
        };
        visit_parts(user.value, meet, top);
    }
    return bounds.length;
}

enum class Evidence : std::uint8_t { reads, uses, guarded_reads };

/// Returns whether it found one more length.
bool infer_one_length(Formulas& formulas, Evidence evidence) {
    for (std::size_t turn = 0; turn < formulas.list.size(); ++turn) {
        Formula& formula = formulas.list[evidence == Evidence::uses ? formulas.list.size() - 1 - turn : turn];
        for (std::size_t k = 0; k < formula.axes.size(); ++k) {
            Term& length = formulas.arrays.at(formula.name).shape[k];
            Term& axis = formula.axes[k];
            if (is_known(length)) continue;
            length = is_known(axis.stop()) ? axis.stop()
                     : evidence == Evidence::uses
                         ? length_by_uses(formulas, formula.name, k)
                         : length_by_reads(formulas, formula, axis.name, evidence == Evidence::guarded_reads);
            axis = loop_over(axis.name, length);
            if (is_known(length)) return true;
        }
    }
    return false;
}

/// Empty if it is fine.
std::string size_fault(const std::string& name, const Terms& shape, const Scope& scope,
                       const Origin& origin) {
    std::vector<std::int64_t> lengths;
    double size = 1;
    for (const Term& length : shape) {
        lengths.push_back(value_of(length, scope, origin));
        size *= static_cast<double>(std::max<std::int64_t>(lengths.back(), 0));
    }
    if (size >= 1 && size <= max_positions) return "";
    return fmt::format("'{}' has the shape {}, but must have 1 to {} elements", name,
                       fmt::join(lengths, " x "), max_positions);
}

void check_fold_sizes(const Formula& formula, const Scope& scope) {
    visit_parts(formula.value, [&](const Term& fold, const Place&) {
        double size = 1;
        for (const Term& loop : fold.parts) {
            if (!loop.is_loop() || !std::ranges::all_of(loop.parts, is_fixed)) continue;
            const Term span = operation("-", {loop.stop(), loop.parts[0]});
            size *= std::max(1.0, static_cast<double>(value_of(span, scope, formula.written.value.origin)) /
                                      static_cast<double>(loop.whole));
        }
        if (size > max_positions)
            formula.fail(fmt::format("a {}() has more than the limit of {} items", fold.name, max_positions));
    });
}

}  // namespace

Term unknown_length() { return constant("?"); }

void infer_shapes(Formulas& formulas) {
    while (infer_one_length(formulas, Evidence::reads) || infer_one_length(formulas, Evidence::uses) ||
           infer_one_length(formulas, Evidence::guarded_reads)) {
    }
    for (const Formula& formula : formulas.list) {
        for (const Term& axis : formula.axes) {
            if (is_known(axis.stop())) continue;
            formula.fail(fmt::format("nothing tells how far '{0}' runs; write '{0} in range(...)' in the key",
                                     unmarked(axis.name)));
        }
    }
}

void check_sizes(const Computation& computation, const Formulas& formulas, const Scope& scope) {
    for (const Operand& operand : computation.operands) {
        if (operand.shape.empty()) continue;
        const std::string fault =
            size_fault(operand.name, formulas.arrays.at(operand.name).shape, scope, operand.origin);
        if (!fault.empty()) fail_at(operand.origin, fault);
    }
    for (const Formula& formula : formulas.list) {
        const std::string fault = size_fault(formula.name, formulas.arrays.at(formula.name).shape, scope,
                                             formula.written.value.origin);
        if (!fault.empty()) formula.fail(fault);
        check_fold_sizes(formula, scope);
    }
}

}  // namespace tutti::detail::compute
