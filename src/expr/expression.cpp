#include "expr/expression.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "expr/arithmetic.h"
#include "expr/formula.h"
#include "expr/functions.h"
#include "expr/interpreter.h"

namespace tutti::detail {
namespace {

/// The numbers and strings that the expression takes from its scope, for a message.
std::string values_used(const Expression& expression, const Scope& scope) {
    NamedValues used;
    for (const std::string& name : names_in(expression)) {
        const auto found = scope.values.find(name);
        if (found != scope.values.end()) used.emplace_back(name, found->second);
    }
    return to_text(used);
}

template <class Convert>
auto evaluate_as(const Expression& expression, const Scope& scope, Convert convert) {
    try {
        const expr::Formula formula = expr::bind_names(expr::parse(expression.text), scope);
        expr::Interpreter interpreter{std::vector<expr::Datum>(formula.slot_count)};
        return convert(interpreter.value_of(formula.root));
    } catch (const expr::Fault& fault) {
        expr::report(expression, fault, values_used(expression, scope));
    }
}

std::int64_t as_whole_number(const expr::Datum& datum) {
    const bool is_real = datum.kind == expr::Kind::real;
    if (is_real && datum.real != std::floor(datum.real)) {
        throw expr::Fault(fmt::format("expected a whole number, not {}", expr::python_text(datum)));
    }
    const expr::Wide whole = is_real ? expr::whole_part(datum.real) : expr::to_integer(datum);
    return std::get<std::int64_t>(expr::to_value(expr::from_integer(whole)));
}

std::vector<Value> as_list(const expr::Datum& datum) {
    if (datum.kind <= expr::Kind::string) return {expr::to_value(datum)};
    const std::size_t length = expr::length_of(datum);
    expr::Budget budget;
    budget.store(length, length);
    std::vector<Value> values;
    values.reserve(length);
    for (std::size_t k = 0; k < length; ++k) {
        const expr::Datum item = expr::item_at(datum, k);
        if (item.kind == expr::Kind::string) budget.spend(expr::length_of(item));
        values.push_back(expr::to_value(item));
    }
    return values;
}

/// Where the `{expression}` that opens at `start` closes. A brace in a quoted string is part of it.
std::size_t closing_brace(const Expression& text, std::size_t start) {
    char quote = 0;
    for (std::size_t k = start; k < text.text.size(); ++k) {
        const char c = text.text[k];
        if (quote == 0 && c == '}') return k;
        if (quote != 0 && c == '\\') ++k;
        if (quote == 0 ? c == '\'' || c == '"' : c == quote) quote = quote == 0 ? c : '\0';
    }
    expr::report(text, expr::Fault("'{' is not closed; write '{{' for a plain brace"));
}

template <class Replace>
std::string replace_parts(const Expression& text, Replace replace) {
    const std::string& source = text.text;
    std::string result;
    for (std::size_t k = 0; k < source.size(); ++k) {
        const char c = source[k];
        if (c != '{' && c != '}') {
            result += c;
        } else if (source[k + 1] == c) {
            result += source[k++];
        } else if (c == '{') {
            const std::size_t end = closing_brace(text, k);
            result += replace(Expression{source.substr(k + 1, end - k - 1), text.origin});
            k = end;
        } else {
            expr::report(text, expr::Fault("'}' closes nothing; write '}}' for a plain brace"));
        }
    }
    return result;
}

}  // namespace

Value evaluate(const Expression& expression, const Scope& scope) {
    return evaluate_as(expression, scope, expr::to_value);
}

std::int64_t evaluate_integer(const Expression& expression, const Scope& scope) {
    return evaluate_as(expression, scope, as_whole_number);
}

double evaluate_number(const Expression& expression, const Scope& scope) {
    return evaluate_as(expression, scope, expr::to_real);
}

bool evaluate_truth(const Expression& expression, const Scope& scope) {
    return evaluate_as(expression, scope, expr::is_true);
}

std::vector<Value> evaluate_list(const Expression& expression, const Scope& scope) {
    return evaluate_as(expression, scope, as_list);
}

std::vector<std::string> names_in(const Expression& expression) {
    try {
        std::vector<std::string> names = expr::free_names(expr::parse(expression.text));
        std::erase_if(names,
                      [](const std::string& name) { return expr::find_math_constant(name).has_value(); });
        return names;
    } catch (const expr::Fault& fault) {
        expr::report(expression, fault);
    }
}

void check_names(const Expression& expression, const std::vector<std::string>& known) {
    for (const std::string& name : names_in(expression)) {
        if (std::ranges::find(known, name) == known.end()) {
            expr::report(expression, expr::Fault(expr::unknown_name(name, known)));
        }
    }
}

std::string interpolate(const Expression& text, const Scope& scope) {
    return replace_parts(text, [&](const Expression& part) { return to_text(evaluate(part, scope)); });
}

std::vector<Expression> interpolated_parts(const Expression& text) {
    std::vector<Expression> parts;
    replace_parts(text, [&](Expression part) {
        parts.push_back(std::move(part));
        return "";
    });
    return parts;
}

}  // namespace tutti::detail
