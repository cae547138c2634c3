#include "compute/writing/intervals.h"

#include <algorithm>

namespace tutti::detail::compute {
namespace {

constexpr Interval any_integer{INT64_MIN, INT64_MAX};

Interval hull_of(std::initializer_list<expr::Wide> values) { return {std::min(values), std::max(values)}; }

Interval interval_of_type(ElementType type) {
    const expr::Wide count = expr::Wide{1} << (8 * size_of(type));
    return type <= ElementType::int64 ? Interval{-count / 2, count / 2 - 1} : Interval{0, count - 1};
}

Interval interval_of_pair(const std::string& name, const Interval& a, const Interval& b) {
    if (name == "+") return {a.low + b.low, a.high + b.high};
    if (name == "-") return {a.low - b.high, a.high - b.low};
    if (name == "*") return hull_of({a.low * b.low, a.low * b.high, a.high * b.low, a.high * b.high});
    if (name == "min") return {std::min(a.low, b.low), std::min(a.high, b.high)};
    if (name == "max") return {std::max(a.low, b.low), std::max(a.high, b.high)};
    if (name == "//" && a.low >= 0 && b.low > 0) return {a.low / b.high, a.high / b.low};
    if (name == "//")
        return b.low > 0 ? hull_of({a.low, a.high, 0}) : hull_of({a.low, a.high, -a.low, -a.high});
    if (name == "%") return b.low > 0 ? Interval{0, b.high - 1} : hull_of({b.low, b.high, 0});
    if (name == ">>") return hull_of({a.low, a.high, 0});
    if (name == "&" && (a.low >= 0 || b.low >= 0)) return {0, b.low >= 0 ? b.high : a.high};
    if ((name == "&" || name == "|" || name == "^") && a.fits_int() && b.fits_int())
        return interval_of_type(ElementType::int32);
    return any_integer;
}

Interval interval_of_operation(const Term& term, const Intervals& variables) {
    if (term.is_test()) return {0, 1};
    if (term.is("if") || term.is("pick")) {
        Interval all = interval_of(term.parts[1], variables);
        for (std::size_t k = 2; k < term.parts.size(); ++k) {
            const Interval one = interval_of(term.parts[k], variables);
            all = hull_of({all.low, all.high, one.low, one.high});
        }
        return all;
    }
    const Interval a = interval_of(term.parts[0], variables);
    if (term.parts.size() == 2) return interval_of_pair(term.name, a, interval_of(term.parts[1], variables));
    if (term.is("neg")) return {-a.high, -a.low};
    if (term.is("~")) return {-a.high - 1, -a.low - 1};
    return term.is("abs") ? Interval{0, std::max(-a.low, a.high)} : a;
}

}  // namespace

bool may_be_empty(const Term& fold) {
    return std::any_of(fold.parts.begin(), fold.parts.end() - 1,
                       [](const Term& clause) { return !clause.is_loop() || !is_fixed(clause.stop()); });
}

Interval interval_of(const Term& term, const Intervals& variables) {
    if (term.is_real) return any_integer;
    switch (term.kind) {
        case Term::Kind::number:
            return {term.whole, term.whole};
        case Term::Kind::variable:
            return variables.contains(term.name) ? variables.at(term.name) : Interval{0, max_positions};
        case Term::Kind::operation: {
            const Interval values = interval_of_operation(term, variables);
            return values.lies_in(any_integer) ? values : any_integer;
        }
        case Term::Kind::fold:
            if (term.finds_position()) return {-1, max_positions};
            if (term.name == "sum" || term.name == "prod" || may_be_empty(term)) return any_integer;
            return interval_of(term.item(), {});
        default:
            return interval_of_type(term.type);
    }
}

Term without_idle_bounds(Term term, const Intervals& variables) {
    // Loads and folds stay as they are, so that they are still found in the registers that hold them.
    if (term.kind != Term::Kind::operation || term.is_real) return term;
    for (Term& part : term.parts) part = without_idle_bounds(std::move(part), variables);
    if (!term.is("min") && !term.is("max") && !term.is("%")) return term;
    const Interval a = interval_of(term.parts[0], variables);
    const Interval b = interval_of(term.parts[1], variables);
    if (term.is("%")) return a.low >= 0 && a.high < b.low ? term.parts[0] : term;
    if (a.high <= b.low) return term.parts[term.is("min") ? 0 : 1];
    if (b.high <= a.low) return term.parts[term.is("min") ? 1 : 0];
    return term;
}

}  // namespace tutti::detail::compute
