#include "compute/language/term.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "core/value.h"

namespace tutti::detail::compute {
namespace {

bool gives_real(const std::string& name, const Terms& operands) {
    static const NameSet always{"/",     "float", "sqrt", "exp", "log",  "log2",
                                "log10", "sin",   "cos",  "tan", "tanh", "erf"};
    static const NameSet like_operands{"+",   "-",   "*",   "//",  "%",  "**",
                                       "neg", "abs", "min", "max", "if", "pick"};
    return always.contains(name) ||
           (like_operands.contains(name) && std::ranges::any_of(operands, &Term::is_real));
}

bool is_call(const Term& term) {
    static const NameSet words{"if", "and", "or", "not", "neg"};
    return std::isalpha(static_cast<unsigned char>(term.name[0])) != 0 && !words.contains(term.name);
}

std::string operand_text(const Term& term) {
    const bool is_compound = term.kind == Term::Kind::operation
                                 ? !is_call(term)
                                 : term.kind == Term::Kind::number && (term.whole < 0 || term.real < 0);
    return is_compound ? "(" + text_of(term) + ")" : text_of(term);
}

std::string listed_text(const Terms& terms, std::size_t first = 0) {
    std::string text;
    for (std::size_t k = first; k < terms.size(); ++k) text += (k > first ? ", " : "") + text_of(terms[k]);
    return text;
}

std::string operation_text(const Term& term) {
    if (term.is("pick")) return fmt::format("[{}][{}]", listed_text(term.parts, 1), text_of(term.parts[0]));
    if (is_call(term)) return fmt::format("{}({})", term.name, listed_text(term.parts));
    const std::string first = operand_text(term.parts[0]);
    if (term.is("if"))
        return fmt::format("{} if {} else {}", operand_text(term.parts[1]), first,
                           operand_text(term.parts[2]));
    if (term.parts.size() == 1) return (term.is("neg") ? "-" : term.is("not") ? "not " : term.name) + first;
    return fmt::format("{} {} {}", first, term.name, operand_text(term.parts[1]));
}

std::string fold_text(const Term& fold) {
    std::string text = fold.name + "(" + operand_text(fold.item());
    for (std::size_t k = 0; k + 1 < fold.parts.size(); ++k)
        text += (fold.parts[k].is_loop() ? " " : " if ") + operand_text(fold.parts[k]);
    return text + ")";
}

void collect_free(const Term& term, std::vector<std::string>& bound, NameSet& found) {
    if (term.kind == Term::Kind::variable && std::ranges::count(bound, term.name) == 0)
        found.insert(term.name);
    const std::size_t outer = bound.size();
    for (const Term& part : term.parts) {
        collect_free(part, bound, found);
        if (part.is_loop()) bound.push_back(part.name);
    }
    bound.resize(outer);
}

}  // namespace

bool Term::is_test() const {
    static const NameSet tests{"<", "<=", ">", ">=", "==", "!=", "and", "or", "not"};
    return kind == Kind::operation && tests.contains(name);
}

Term number(std::int64_t value) { return {.whole = value}; }
Term real_number(double value) { return {.is_real = true, .real = value}; }
Term constant(const std::string& text) { return {Term::Kind::constant, text}; }
Term variable(const std::string& name) { return {Term::Kind::variable, name}; }

Term element(const std::string& array, ElementType type, Terms indices) {
    return {.kind = Term::Kind::element,
            .name = array,
            .parts = std::move(indices),
            .is_real = is_floating(type),
            .type = type};
}

Term operation(const std::string& name, Terms operands) {
    const bool is_real = gives_real(name, operands);
    return {Term::Kind::operation, name, std::move(operands), is_real};
}

Term loop_over(const std::string& variable, Term count) {
    return {.kind = Term::Kind::loop, .name = variable, .parts = {number(0), std::move(count)}, .whole = 1};
}

Term fold_of(const std::string& name, Terms clauses, Term item, const std::string& label) {
    Term fold{.kind = Term::Kind::fold, .name = name, .parts = std::move(clauses), .label = label};
    fold.is_real = item.is_real && !fold.finds_position();
    fold.parts.push_back(std::move(item));
    return fold;
}

Terms variables_of(const Terms& loops) {
    Terms variables;
    variables.reserve(loops.size());
    for (const Term& loop : loops) variables.push_back(variable(loop.name));
    return variables;
}

NameSet names_of_loops(const Terms& loops) {
    NameSet names;
    for (const Term& loop : loops) names.insert(loop.name);
    return names;
}

std::string text_of(const Term& term) {
    switch (term.kind) {
        case Term::Kind::number:
            return term.is_real ? to_text(Value(term.real)) : std::to_string(term.whole);
        case Term::Kind::element:
            return term.parts.empty() ? term.name : fmt::format("{}[{}]", term.name, listed_text(term.parts));
        case Term::Kind::operation:
            return operation_text(term);
        case Term::Kind::loop:
            if (term.whole != 1)
                return fmt::format("for {} in range({}, {})", term.name, listed_text(term.parts), term.whole);
            return fmt::format("for {} in range({})", term.name,
                               listed_text(term.parts, term.parts[0].is_whole(0) ? 1 : 0));
        case Term::Kind::fold:
            return fold_text(term);
        default:
            return term.name;
    }
}

std::string unmarked(std::string text) {
    for (std::size_t mark = 0; (mark = text.find('#', mark)) != std::string::npos;)
        text.erase(mark, text.find_first_not_of("#0123456789", mark) - mark);
    return text;
}

std::size_t weight_of(const Term& term) {
    std::size_t weight = 1;
    for (const Term& part : term.parts) weight += weight_of(part);
    return weight;
}

NameSet free_variables(const Term& term) {
    std::vector<std::string> bound;
    NameSet found;
    collect_free(term, bound, found);
    return found;
}

bool uses_any(const Term& term, const NameSet& variables) {
    return std::ranges::any_of(free_variables(term),
                               [&](const std::string& name) { return variables.contains(name); });
}

bool uses_only(const Term& term, const NameSet& variables) {
    return std::ranges::includes(variables, free_variables(term));
}

bool contains(const Term& term, Term::Kind kind) {
    return term.kind == kind ||
           std::ranges::any_of(term.parts, [&](const Term& part) { return contains(part, kind); });
}

bool is_fixed(const Term& term) {
    if (term.kind == Term::Kind::operation) return std::ranges::all_of(term.parts, is_fixed);
    return term.kind == Term::Kind::number || term.kind == Term::Kind::constant;
}

Term substituted(Term term, const std::map<std::string, Term>& values) {
    if (term.kind == Term::Kind::variable && values.contains(term.name)) return values.at(term.name);
    std::map<std::string, Term> unhidden;
    const std::map<std::string, Term>* visible = &values;
    for (Term& part : term.parts) {
        part = substituted(std::move(part), *visible);
        if (!part.is_loop() || !visible->contains(part.name)) continue;
        unhidden = *visible;
        unhidden.erase(part.name);
        visible = &unhidden;
    }
    return term;
}

Term rewritten(Term term, const std::function<Term(Term)>& change) {
    for (Term& part : term.parts) part = rewritten(std::move(part), change);
    return change(std::move(term));
}

void visit_parts(const Term& term, const std::function<void(const Term&, const Place&)>& meet, Place place) {
    if (term.is_safe) place.is_guarded = place.is_in_varying_loop = false;
    Place inside = place;
    inside.is_in_index |= term.is_element();
    const bool branches = term.is("if") || term.is("and") || term.is("or") || term.is("pick");
    for (const Term& part : term.parts) {
        visit_parts(part, meet, inside);
        if (part.is_loop()) {
            inside.loops.push_back(&part);
            inside.is_in_varying_loop |= !std::ranges::all_of(part.parts, is_fixed);
        } else if (branches || term.is_fold()) {
            inside.is_guarded = true;
        }
    }
    meet(term, place);
}

}  // namespace tutti::detail::compute
