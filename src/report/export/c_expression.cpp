#include "report/export/c_expression.h"

#include <fmt/core.h>

#include <array>
#include <cmath>

#include "expr/formula.h"
#include "expr/functions.h"
#include "job/sections.h"
#include "report/text.h"

namespace tutti::detail {
namespace {

using expr::Op;

[[noreturn]] void no_translation() { throw expr::Fault("no translation"); }

std::string c_double(double number) {
    if (!std::isfinite(number)) no_translation();
    return number < 0 ? "(" + to_text(number) + ")" : to_text(number);
}

}  // namespace

std::string CExpressions::number(const Expression& expression) {
    for (const std::string& name : names_in(expression)) {
        const auto found = tuned_.values.find(name);
        if (found != tuned_.values.end() && !to_number(found->second)) uses_text_ = true;
    }
    try {
        expr::Formula formula = expr::bind_names(expr::parse(expression.text), tuned_, inputs_);
        expr::fold_constants(formula);
        return value(formula.root);
    } catch (const expr::Fault&) {
        untranslated_.push_back(expression.text);
        return only_as_tuned(expression);
    }
}

std::string CExpressions::only_as_tuned(const Expression& expression) {
    std::string test = "1";
    for (std::size_t slot = 0; slot < inputs_.size(); ++slot) {
        if (!lists_name(names_in(expression), inputs_[slot])) continue;
        const double tuned = to_number(tuned_.values.at(inputs_[slot])).value_or(0);
        test += fmt::format(" && {}_equal({}, {})", prefix_, input(slot), c_double(tuned));
    }
    std::string fault = prefix_ + "_fault(&s)";
    try {
        const double result = to_number(evaluate(expression, tuned_)).value_or(1);
        return std::isfinite(result) ? fmt::format("({} ? {} : {})", test, c_double(result), fault) : fault;
    } catch (const InputError&) {
        return fault;  // It is of a stage that was not launched.
    }
}

std::string CExpressions::input(std::size_t slot) {
    if (slot >= inputs_.size()) no_translation();
    const auto formula = formulas_.find(inputs_[slot]);
    if (formula != formulas_.end() && !lists_name(computed_, formula->first)) {
        computed_.push_back(formula->first);
        const std::string computed = number(formula->second);
        preamble_ += fmt::format("    if (!s.known[{0}]) {1}_set(&s, {0}, {2});\n", slot, prefix_, computed);
    }
    return apply("get", std::to_string(slot));
}

std::string CExpressions::apply(std::string_view function, const std::string& arguments) const {
    // Some operands are written twice, so nesting could multiply the length.
    if (arguments.size() > expr::max_text_length) no_translation();
    return fmt::format("{}_{}(&s, {})", prefix_, function, arguments);
}

std::string CExpressions::value(const expr::Node& node) {
    const auto operand = [&](std::size_t k) { return value(node.children.at(k)); };
    const auto infix = [&](char sign) { return fmt::format("({} {} {})", operand(0), sign, operand(1)); };
    const auto function = [&](const char* name) { return apply(name, operand(0) + ", " + operand(1)); };
    const auto bits = [&](char sign) {
        return fmt::format("(double)({} {} {})", apply("whole", operand(0)), sign,
                           apply("whole", operand(1)));
    };
    switch (node.op) {
        case Op::constant:
            return c_double(expr::to_real(node.constant));
        case Op::variable:
            return input(node.slot);
        case Op::call:
            return call(node);
        case Op::conditional:
            return fmt::format("({} ? {} : {})", truth(node.children[0]), operand(1), operand(2));
        case Op::comparison:
        case Op::logical_not:
            return fmt::format("(double){}", truth(node));
        case Op::logical_and:
        case Op::logical_or: {
            // Python gives the operand that decides.
            std::string text;
            for (std::size_t k = 0; k + 1 < node.children.size(); ++k)
                text += fmt::format("{}{} ? {} : ", node.op == Op::logical_and ? "!" : "",
                                    truth(node.children[k]), node.op == Op::logical_and ? "0.0" : operand(k));
            if (text.size() > expr::max_text_length) no_translation();
            return fmt::format("({}{})", text, value(node.children.back()));
        }
        case Op::negate:
            return fmt::format("(-{})", operand(0));
        case Op::identity:
            return operand(0);
        case Op::invert:
            return fmt::format("(-1 - {})", operand(0));
        case Op::add:
            return infix('+');
        case Op::subtract:
            return infix('-');
        case Op::multiply:
            return infix('*');
        case Op::divide:
            return function("divide");
        case Op::floor_divide:
            return function("floor_divide");
        case Op::modulo:
            return function("modulo");
        case Op::power:
            return function("power");
        case Op::bit_and:
            return bits('&');
        case Op::bit_or:
            return bits('|');
        case Op::bit_xor:
            return bits('^');
        case Op::shift_left:
            return fmt::format("({} * {})", operand(0), apply("power", "2, " + operand(1)));
        case Op::shift_right:
            return apply("floor_divide", operand(0) + ", " + apply("power", "2, " + operand(1)));
        default:
            no_translation();
    }
}

std::string CExpressions::truth(const expr::Node& node) {
    if (node.op == Op::comparison) return comparison(node);
    if (node.op == Op::logical_not) return fmt::format("(!{})", truth(node.children[0]));
    if (node.op == Op::constant) return expr::is_true(node.constant) ? "1" : "0";
    return fmt::format("(!{}_equal({}, 0))", prefix_, value(node));
}

std::string CExpressions::comparison(const expr::Node& node) {
    using expr::Relation;
    std::vector<std::string> links;
    for (std::size_t k = 0; k < node.relations.size(); ++k) {
        const Relation relation = node.relations[k];
        const std::string left = value(node.children[k]);
        const expr::Node& right = node.children[k + 1];
        if (relation < Relation::equal) {
            constexpr std::array signs{"<", "<=", ">", ">="};
            links.push_back(
                fmt::format("{} {} {}", left, signs.at(static_cast<int>(relation)), value(right)));
            continue;
        }
        std::string any;
        for (const std::string& item : relation < Relation::in ? std::vector{value(right)} : items(right)) {
            any += fmt::format("{}{}_equal({}, {})", any.empty() ? "" : " || ", prefix_, left, item);
            if (any.size() > expr::max_text_length) no_translation();
        }
        const bool is_negated = relation == Relation::unequal || relation == Relation::not_in;
        links.push_back(fmt::format("{}({})", is_negated ? "!" : "", any.empty() ? "0" : any));
    }
    const std::string chain = joined(links, " && ");
    if (chain.size() > expr::max_text_length) no_translation();
    return "(" + chain + ")";
}

std::vector<std::string> CExpressions::items(const expr::Node& node) {
    constexpr std::size_t most_items = 256;
    std::vector<std::string> texts;
    if (node.op == Op::list || node.op == Op::tuple) {
        for (const expr::Node& child : node.children) texts.push_back(value(child));
        return texts;
    }
    if (node.op != Op::constant || expr::length_of(node.constant) > most_items) no_translation();
    for (std::size_t k = 0; k < expr::length_of(node.constant); ++k)
        texts.push_back(c_double(expr::to_real(expr::item_at(node.constant, k))));
    return texts;
}

std::string CExpressions::call(const expr::Node& node) {
    using expr::Builtin;
    const Builtin builtin = node.function->builtin;
    const expr::Node& first = node.children.at(0);
    if (builtin == Builtin::min || builtin == Builtin::max) {
        std::vector<std::string> operands =
            node.children.size() == 1 ? items(first) : items({Op::list, node.children});
        if (operands.empty()) no_translation();
        for (std::size_t k = 1; k < operands.size(); ++k)
            operands[0] =
                fmt::format("{}_{}({}, {})", prefix_, node.function->name, operands[0], operands[k]);
        return operands[0];
    }
    if (builtin == Builtin::pow) return apply("power", value(first) + ", " + value(node.children.at(1)));
    if (builtin == Builtin::to_float) return value(first);
    if (builtin == Builtin::to_bool) return "(double)" + truth(first);
    if (builtin == Builtin::abs) return fmt::format("{}_abs({})", prefix_, value(first));
    if (builtin != Builtin::ceil && builtin != Builtin::floor && builtin != Builtin::to_int) no_translation();
    const bool is_logarithm = first.op == Op::call && first.function->name == "log2";
    const std::string operand =
        is_logarithm ? apply("rough_log2", value(first.children.at(0))) : value(first);
    if (builtin == Builtin::to_int) return "(double)" + apply("whole", operand);
    return builtin == Builtin::floor ? apply("floor", operand) : "(-" + apply("floor", "-" + operand) + ")";
}

}  // namespace tutti::detail
