#include "compute/planning/definitions.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "compute/language/linear.h"

namespace tutti::detail::compute {
namespace {

Term both(const std::optional<Term>& first, Term second) {
    return first ? operation("and", {*first, std::move(second)}) : second;
}

void count_from_zero(Term& fold, std::size_t clause) {
    const Term loop = fold.parts[clause];
    const std::int64_t stride = std::abs(loop.whole);
    const Term span = loop.whole > 0 ? minus(loop.stop(), loop.parts[0]) : minus(loop.parts[0], loop.stop());
    // range(i, n) is run from its end, where it stays the same for every i.
    const bool runs_back = loop.whole == 1 && !is_fixed(span) && is_fixed(loop.stop()) &&
                           !fold.finds_position() && !contains(span, Term::Kind::element) &&
                           !contains(span, Term::Kind::scalar);
    const Term value = runs_back
                           ? minus(minus(loop.stop(), number(1)), variable(loop.name))
                           : plus(loop.parts[0], operation("*", {variable(loop.name), number(loop.whole)}));
    fold.parts[clause] = loop_over(
        loop.name, stride == 1 ? span : operation("//", {plus(span, number(stride - 1)), number(stride)}));
    for (std::size_t k = clause + 1; k < fold.parts.size(); ++k)
        fold.parts[k] = substituted(std::move(fold.parts[k]), {{loop.name, value}});
}

/// Joins its filters, and makes nested folds of loops that form no box.
Term boxed(const Term& fold) {
    const bool is_box = std::ranges::all_of(
        fold.parts, [](const Term& part) { return !part.is_loop() || is_fixed(part.stop()); });
    Terms clauses;
    std::optional<Term> filter;
    Term item = fold.item();
    for (auto clause = fold.parts.begin(); clause + 1 != fold.parts.end(); ++clause) {
        if (!clause->is_loop()) {
            filter = both(filter, *clause);
        } else if (is_box || clauses.empty()) {
            clauses.push_back(*clause);
        } else {
            item = boxed(fold_of(fold.name, {clause, fold.parts.end() - 1}, item, fold.label));
            break;
        }
    }
    if (filter) clauses.push_back(*filter);
    return fold_of(fold.name, std::move(clauses), std::move(item), fold.label);
}

Term with_normal_loops(Term term) {
    if (!term.is_fold()) return term;
    for (std::size_t k = 0; k < term.parts.size(); ++k) {
        if (term.parts[k].is_loop()) count_from_zero(term, k);
    }
    return boxed(term);
}

std::optional<Definition> as_scan(Definition definition, const Term& fold) {
    const Term& loop = fold.parts[0];
    if (fold.finds_position() || loops_of(fold).size() != 1) return std::nullopt;
    const Term nothing = identity_of(fold.name, fold.is_real);
    const Term* filter = filter_of(fold);
    const Term item = filter == nullptr ? fold.item() : operation("if", {*filter, fold.item(), nothing});
    for (const Term& axis : definition.axes) {
        const Term position = variable(axis.name);
        const Term mirrored = minus(minus(axis.stop(), number(1)), position);
        for (const Term& index : {position, mirrored}) {
            // How far the fold's last item lies behind the position.
            const Term lag = minus(plus(position, number(1)), substituted(loop.stop(), {{axis.name, index}}));
            if (lag.kind != Term::Kind::number || lag.whole < 0 || uses_any(item, {axis.name})) continue;
            Term lagging = substituted(item, {{loop.name, minus(position, lag)}});
            if (lag.whole > 0)
                lagging = operation("if", {operation(">=", {position, lag}), lagging, nothing});
            Term running = fold_of(fold.name, {}, lagging, fold.label);
            running.wraps = fold.wraps;
            const Term rest =
                substituted(with_fold_replaced(definition.value, fold, variable("#")), {{axis.name, index}});
            definition.value = substituted(rest, {{"#", running}});
            for (Term& part : definition.target) part = substituted(part, {{axis.name, index}});
            definition.kind = Definition::Kind::scan;
            definition.swept = axis.name;
            return definition;
        }
    }
    return std::nullopt;
}

Terms conjuncts_of(const Term& test) {
    if (!test.is("and")) return {test};
    Terms all = conjuncts_of(test.parts[0]);
    std::ranges::move(conjuncts_of(test.parts[1]), std::back_inserter(all));
    return all;
}

/// A fold that keeps the items whose key equals an index can run once, over the items.
std::optional<Definition> as_scatter(Definition definition, const Term& fold) {
    const Terms loops = loops_of(fold);
    if (fold.finds_position() || filter_of(fold) == nullptr || !is_fixed(loops[0].stop()))
        return std::nullopt;
    std::map<std::string, Term> keys;
    std::optional<Term> filter;
    for (const Term& written : conjuncts_of(*filter_of(fold))) {
        Term test = substituted(written, keys);
        for (std::size_t side = 0; test.is("==") && side < 2; ++side) {
            const Term key = test.parts[side];
            const auto axis = std::ranges::find(definition.axes, text_of(test.parts[1 - side]), &Term::name);
            if (axis == definition.axes.end() || key.is_real || !uses_any(key, names_of_loops(loops)) ||
                uses_any(both(filter, key), {axis->name}))
                continue;
            test = operation("and", {operation(">=", {key, number(0)}), operation("<", {key, axis->stop()})});
            keys.emplace(axis->name, key);
            definition.axes.erase(axis);
        }
        filter = both(filter, test);
    }
    if (keys.empty() || !filter) return std::nullopt;
    definition.target.insert(definition.target.begin(), fold.item());
    Term put = substituted(operation("put", definition.target), keys);
    put.is_real = fold.is_real;
    definition.value = fold_of(fold.name, {*filter}, put, fold.label);
    definition.axes.insert(definition.axes.end(), loops.begin(), loops.end());
    definition.kind = Definition::Kind::scatter;
    return definition;
}

Definition definition_of(const Formula& formula) {
    Definition definition{.name = formula.name,
                          .text = formula.written.target.text + " = " + formula.written.value.text,
                          .value = formula.value,
                          .is_argument = formula.is_argument};
    for (const Term& axis : formula.axes) {
        const bool is_single = formula.is_argument && axis.stop().is_whole(1);
        definition.target.push_back(is_single ? number(0) : variable(axis.name));
        definition.value = substituted(std::move(definition.value), {{axis.name, definition.target.back()}});
        if (!is_single) definition.axes.push_back(axis);
    }
    definition.value = rewritten(std::move(definition.value), with_normal_loops);
    return definition;
}

class DefinitionMaker {
public:
    explicit DefinitionMaker(Definitions& definitions) : definitions_(definitions) {}

    void add(Definition definition) {
        while (const std::optional<Term> shared = shared_fold(definition)) move_out(definition, *shared);
        const ElementType type = definitions_.arrays.at(definition.name).type;
        Term& value = definition.value;
        value.wraps = value.is_fold() && (value.name == "sum" || value.name == "prod") && !value.is_real &&
                      !is_floating(type) && type != ElementType::boolean && size_of(type) <= 4;
        const Terms folds = row_folds(value, names_of_loops(definition.axes));
        for (const Term& fold : folds) {
            const std::optional<Definition> scatter = as_scatter(definition, fold);
            const std::optional<Definition> special = scatter ? scatter : as_scan(definition, fold);
            if (!special) continue;
            if (scatter ? can_scatter_into(definition, type) : folds.size() == 1)
                return definitions_.list.push_back(*special);
            move_out(definition, fold);
        }
        definitions_.list.push_back(std::move(definition));
    }

private:
    /// One that would be computed again for each value of some variable that it does not use.
    static std::optional<Term> shared_fold(const Definition& definition) {
        std::optional<Term> found;
        visit_parts(definition.value, [&](const Term& fold, const Place& place) {
            if (found || !fold.is_fold() || !place.is_certain() ||
                !uses_only(fold, names_of_loops(definition.axes)))
                return;
            const auto is_ignored = [&](const Term& axis) { return !uses_any(fold, {axis.name}); };
            if (!place.loops.empty() || std::ranges::any_of(definition.axes, is_ignored)) found = fold;
        });
        return found;
    }

    bool can_scatter_into(const Definition& definition, ElementType type) const {
        const Term& value = definition.value;
        bool reads_itself = false;
        visit_parts(value, [&](const Term& part, const Place&) {
            reads_itself |= part.is_element() && part.name == definition.name;
        });
        return value.is_fold() && !reads_itself &&
               (value.is_real ? type == definitions_.real_type
                              : type == ElementType::int64 || (value.wraps && size_of(type) == 4));
    }

    void move_out(Definition& user, const Term& fold) {
        Definition own{.name = definitions_.fresh_name(fold.label + "_" + fold.name), .value = fold};
        Array& array =
            definitions_.arrays[own.name] = {fold.is_real ? definitions_.real_type : ElementType::int64};
        for (const Term& axis : user.axes) {
            if (!uses_any(fold, {axis.name})) continue;
            own.axes.push_back(axis);
            array.shape.push_back(axis.stop());
        }
        own.target = variables_of(own.axes);
        own.value.label = own.name;
        const Term read = element(own.name, array.type, own.target);
        own.text = unmarked(text_of(read) + " = " + text_of(fold));
        user.value = with_fold_replaced(std::move(user.value), fold, read);
        add(std::move(own));
    }

    Definitions& definitions_;
};

}  // namespace

std::string Definitions::fresh_name(std::string wanted) {
    while (!taken.insert(wanted).second) wanted += '_';
    return wanted;
}

Definitions definitions_of(const Computation& computation, Formulas formulas) {
    Definitions definitions{.arrays = std::move(formulas.arrays), .real_type = formulas.real_type};
    for (const Operand& operand : computation.operands) definitions.taken.insert(operand.name);
    for (const auto& entry : computation.constants) definitions.taken.insert(entry.first);
    for (const Formula& formula : formulas.list) definitions.taken.insert(formula.name);
    for (const Formula& formula : formulas.list) DefinitionMaker(definitions).add(definition_of(formula));
    return definitions;
}

Terms loops_of(const Term& fold) {
    return {fold.parts.begin(),
            std::find_if_not(fold.parts.begin(), fold.parts.end(), std::mem_fn(&Term::is_loop))};
}

const Term* filter_of(const Term& fold) {
    if (fold.parts.size() < 2) return nullptr;
    const Term& last_clause = fold.parts[fold.parts.size() - 2];
    return last_clause.is_loop() ? nullptr : &last_clause;
}

Term identity_of(const std::string& fold, bool is_real) {
    using Limits = std::numeric_limits<std::int64_t>;
    if (fold == "min") return is_real ? real_number(HUGE_VAL) : number(Limits::max());
    if (fold == "max") return is_real ? real_number(-HUGE_VAL) : number(Limits::min());
    const int value = fold == "sum" ? 0 : fold == "prod" ? 1 : -1;
    return is_real ? real_number(value) : number(value);
}

Terms row_folds(const Term& term, const NameSet& rows) {
    Terms folds;
    NameSet seen;
    visit_parts(term, [&](const Term& part, const Place& place) {
        if (part.is_fold() && place.is_certain() && uses_only(part, rows) &&
            seen.insert(text_of(part)).second)
            folds.push_back(part);
    });
    return folds;
}

Term with_fold_replaced(Term term, const Term& fold, const Term& replacement) {
    const std::string text = text_of(fold);
    return rewritten(std::move(term), [&](Term part) {
        if (part.is_fold() && text_of(part) == text) part = replacement;
        return part;
    });
}

Term scanned_fold(const Term& value) {
    Term found;
    visit_parts(value, [&](const Term& part, const Place&) {
        if (part.is_fold() && part.parts.size() == 1) found = part;
    });
    return found;
}

}  // namespace tutti::detail::compute
