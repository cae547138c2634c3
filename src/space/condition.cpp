#include "space/condition.h"

#include <map>

#include "expr/interpreter.h"

namespace tutti::detail {
namespace {

void split_at_and(expr::Node node, std::vector<expr::Node>& parts) {
    if (node.op != expr::Op::logical_and) return parts.push_back(std::move(node));
    for (expr::Node& child : node.children) split_at_and(std::move(child), parts);
}

}  // namespace

std::vector<Condition> conditions_of(const std::vector<Expression>& restrictions,
                                     const std::vector<Parameter>& parameters, Scope scope) {
    std::map<std::string_view, std::size_t> varying;
    for (std::size_t k = 0; k < parameters.size(); ++k) {
        const auto& [name, values] = parameters[k];
        if (values.size() != 1) varying[name] = k;
        // Inputs hide the others, which are there to be suggested for a misspelt name.
        if (!values.empty()) scope.values[name] = values[0];
    }
    std::vector<Condition> conditions;
    for (const Expression& restriction : restrictions) {
        try {
            std::vector<expr::Node> parts;
            split_at_and(expr::parse(restriction.text), parts);
            for (expr::Node& part : parts) {
                Condition& condition = conditions.emplace_back(Condition{&restriction});
                std::vector<std::string> inputs = expr::free_names(part);
                std::erase_if(inputs, [&](const std::string& name) { return !varying.contains(name); });
                for (const std::string& name : inputs) condition.parameters.push_back(varying[name]);
                condition.formula = expr::bind_names(std::move(part), scope, inputs);
                expr::fold_constants(condition.formula);
            }
        } catch (const expr::Fault& fault) {
            expr::report(restriction, fault);
        }
    }
    return conditions;
}

void report_raising(const std::vector<Condition>& conditions, const std::vector<Parameter>& parameters,
                    const Point& point) {
    const NamedValues values = values_at(parameters, point);
    for (const Condition& condition : conditions) {
        expr::Interpreter interpreter;
        for (const std::size_t k : condition.parameters) {
            interpreter.slots.push_back(expr::from_value(values[k].second));
        }
        interpreter.slots.resize(condition.formula.slot_count);
        try {
            interpreter.value_of(condition.formula.root);
        } catch (const expr::Fault& fault) {
            NamedValues used;
            for (const std::string& name : names_in(*condition.restriction)) {
                if (const Value* value = find_value(values, name)) used.emplace_back(name, *value);
            }
            expr::report(*condition.restriction, fault, to_text(used));
        }
    }
    throw std::logic_error("a restriction raised only once");
}

}  // namespace tutti::detail
