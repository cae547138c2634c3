#include "compute/language/term_reader.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "expr/formula.h"
#include "expr/functions.h"

namespace tutti::detail::compute {
namespace {

using expr::Fault;
using expr::Node;
using expr::Op;

constexpr std::size_t max_formula_weight = 2000;

void check_weight(std::size_t weight) {
    if (weight > max_formula_weight)
        throw Fault(fmt::format("it has more than the limit of {} parts; split it", max_formula_weight));
}

Term truth_of(Term term) { return term.is_test() ? term : operation("!=", {std::move(term), number(0)}); }

Term literal_term(const expr::Datum& datum) {
    if (!datum.is_number()) throw Fault("a formula cannot use text");
    if (!datum.is_integer()) return real_number(datum.real);
    if (!expr::fits_int64(datum.integer)) throw Fault("an integer has more than 64 bits");
    return number(static_cast<std::int64_t>(datum.integer));
}

std::string plain_name(const Node& call) {
    return call.name.starts_with("math.") ? call.name.substr(5) : call.name;
}

bool is_sum_of_constants(const Node& node, const NamedValues& constants) {
    if (node.op == Op::constant) return node.constant.is_integer() && expr::fits_int64(node.constant.integer);
    if (node.op == Op::name) {
        const Value* value = find_value(constants, node.name);
        return value != nullptr && std::holds_alternative<std::int64_t>(*value);
    }
    return (node.op == Op::add || node.op == Op::subtract || node.op == Op::multiply) &&
           is_sum_of_constants(node.children[0], constants) &&
           is_sum_of_constants(node.children[1], constants);
}

}  // namespace

TermReader::TermReader(const Computation& computation, std::string formula, std::size_t& marks,
                       FindArray find_array)
    : computation_(computation),
      formula_(std::move(formula)),
      marks_(marks),
      find_array_(std::move(find_array)) {}

const Operand* TermReader::operand_named(const std::string& name) const {
    const auto found = std::ranges::find(computation_.operands, name, &Operand::name);
    return found == computation_.operands.end() ? nullptr : &*found;
}

std::vector<std::string> TermReader::known_names() const {
    std::vector<std::string> names;
    names.reserve(computation_.operands.size());
    for (const Operand& operand : computation_.operands) names.push_back(operand.name);
    for (const auto& entry : computation_.constants) names.push_back(entry.first);
    for (const WrittenFormula& formula : computation_.formulas) names.push_back(target_name(formula.target));
    return names;
}

std::string TermReader::bind(const std::string& name) {
    if (name.find('.') != std::string::npos) throw Fault(fmt::format("'{}' cannot name an index", name));
    if (std::ranges::count(known_names(), name) > 0)
        throw Fault(fmt::format("the index '{}' has the name of an array, scalar or constant", name));
    return variables_.emplace_back(fmt::format("{}#{}", name, ++marks_));
}

Term TermReader::read(const Node& node) {
    check_weight(node.weight);
    switch (node.op) {
        case Op::constant:
            return literal_term(node.constant);
        case Op::name:
            return read_name(node.name);
        case Op::index:
            return read_subscript(node);
        case Op::call:
            return read_call(node);
        case Op::conditional:
            return operation("if",
                             {read_test(node.children[0]), read(node.children[1]), read(node.children[2])});
        case Op::comparison:
            return read_comparison(node);
        case Op::logical_and:
        case Op::logical_or:
            return read_logic(node);
        case Op::logical_not:
            return operation("not", {read_test(node.children[0])});
        case Op::identity:
            return read(node.children[0]);
        case Op::list:
        case Op::tuple:
        case Op::comprehension:
            throw Fault("a list must be indexed, or be the 'for' inside a fold such as sum()");
        default:
            return read_operator(node);
    }
}

Term TermReader::read_integer(const Node& node, std::string_view what) {
    Term term = read(node);
    if (!term.is_real) return term;
    throw Fault(fmt::format("{} must be an integer, and {:.80} is not; use // or int()", what,
                            unmarked(text_of(term))));
}

Term TermReader::read_test(const Node& node) { return truth_of(read(node)); }

Term TermReader::read_name(const std::string& name) {
    for (std::size_t k = variables_.size(); k-- > 0;) {
        if (unmarked(variables_[k]) == name) return variable(variables_[k]);
    }
    if (const Value* value = find_value(computation_.constants, name)) {
        if (std::holds_alternative<std::string>(*value))
            throw Fault(fmt::format("the constant '{}' is text, which a formula cannot use", name));
        return {
            .kind = Term::Kind::constant, .name = name, .is_real = std::holds_alternative<double>(*value)};
    }
    if (const Operand* scalar = operand_named(name); scalar != nullptr && scalar->shape.empty())
        return {.kind = Term::Kind::scalar,
                .name = name,
                .is_real = is_floating(scalar->type),
                .type = scalar->type};
    if (const Array* array = find_array_(name)) return read_element(name, *array, {});
    if (const auto value = expr::find_math_constant(name)) return real_number(*value);
    if (name.ends_with(".shape") || name.ends_with(".size"))
        throw Fault(fmt::format("there is no {}; len(x) and len(x[r]) give an argument's lengths", name));
    std::vector<std::string> known = known_names();
    std::ranges::transform(variables_, std::back_inserter(known), unmarked);
    throw Fault(expr::unknown_name(name, known));
}

Term TermReader::read_comparison(const Node& node) {
    constexpr std::array symbols{"<", "<=", ">", ">=", "==", "!="};
    Term all;
    Term left = read(node.children[0]);
    for (std::size_t k = 0; k < node.relations.size(); ++k) {
        const auto relation = static_cast<std::size_t>(node.relations[k]);
        if (relation >= symbols.size()) throw Fault("a formula cannot test with 'in'; write 0 <= i < n");
        Term right = read(node.children[k + 1]);
        Term pair = operation(symbols[relation], {std::move(left), right});
        all = k == 0 ? std::move(pair) : operation("and", {std::move(all), std::move(pair)});
        left = std::move(right);
        check_weight(weight_of(all));
    }
    return all;
}

/// As in Python, the value is one of the operands.
Term TermReader::read_logic(const Node& node) {
    const bool is_and = node.op == Op::logical_and;
    Term left = read(node.children[0]);
    for (std::size_t k = 1; k < node.children.size(); ++k) {
        const Term right = read(node.children[k]);
        left = left.is_test() && right.is_test()
                   ? operation(is_and ? "and" : "or", {left, right})
                   : operation("if", {truth_of(left), is_and ? right : left, is_and ? left : right});
        check_weight(weight_of(left));
    }
    return left;
}

Term TermReader::read_operator(const Node& node) {
    static const std::map<Op, std::string> symbols{
        {Op::negate, "neg"},    {Op::invert, "~"},      {Op::add, "+"},           {Op::subtract, "-"},
        {Op::multiply, "*"},    {Op::divide, "/"},      {Op::floor_divide, "//"}, {Op::modulo, "%"},
        {Op::power, "**"},      {Op::bit_and, "&"},     {Op::bit_or, "|"},        {Op::bit_xor, "^"},
        {Op::shift_left, "<<"}, {Op::shift_right, ">>"}};
    const std::string& symbol = symbols.at(node.op);
    const bool takes_bits = node.op == Op::invert || node.op >= Op::bit_and;
    Terms operands;
    operands.reserve(node.children.size());
    const std::string what = "an operand of " + symbol + (symbol == "^" ? " (a power is **)" : "");
    for (const Node& child : node.children)
        operands.push_back(takes_bits ? read_integer(child, what) : read(child));
    if (node.op == Op::invert && (operands[0].is_test() || operands[0].type == ElementType::boolean))
        throw Fault("~ turns every bit of an integer, so ~True is -2; write 'not'");
    if (node.op == Op::negate && operands[0].kind == Term::Kind::number)
        return operands[0].is_real ? real_number(-operands[0].real) : number(-operands[0].whole);
    if (node.op == Op::power && operands[1].kind == Term::Kind::number && operands[1].whole < 0)
        operands[0] = operation("float", {operands[0]});
    return operation(symbol, std::move(operands));
}

Term TermReader::read_subscript(const Node& node) {
    Terms indices;
    const Node* base = &node;
    for (; base->op == Op::index; base = &base->children[0]) {
        const Node& inside = base->children[1];
        const std::size_t count = inside.op == Op::tuple ? inside.children.size() : 1;
        for (std::size_t k = count; k-- > 0;)
            indices.insert(indices.begin(),
                           read_integer(inside.op == Op::tuple ? inside.children[k] : inside, "an index"));
    }
    if ((base->op == Op::list || base->op == Op::tuple) && indices.size() == 1 && !base->children.empty()) {
        for (const Node& choice : base->children) indices.push_back(read(choice));
        return operation("pick", std::move(indices));
    }
    if (base->op != Op::name) throw Fault("only an array, or a list of numbers, can be indexed");
    if (const Array* array = find_array_(base->name))
        return read_element(base->name, *array, std::move(indices));
    read_name(base->name);
    throw Fault(fmt::format("'{}' is no array", base->name));
}

Term TermReader::read_element(const std::string& name, const Array& array, Terms indices) const {
    if (array.shape.empty() && indices.size() == 1 && indices[0].is_whole(0)) indices.clear();
    const std::size_t axes = array.shape.size();
    if (indices.size() == axes) return element(name, array.type, std::move(indices));
    const std::size_t given = indices.size();
    throw Fault(fmt::format("'{}' has {} {}, but {:.80} gives {} {}", name, axes, axes == 1 ? "axis" : "axes",
                            unmarked(text_of(element(name, array.type, std::move(indices)))), given,
                            given == 1 ? "index" : "indices"));
}

Term TermReader::read_call(const Node& node) {
    static const NameSet folds{"sum", "prod", "min", "max", "argmin", "argmax", "any", "all"};
    const std::string name = plain_name(node);
    const std::vector<Node>& given = node.children;
    if (folds.contains(name)) {
        if (given.size() == 1 && given[0].op == Op::comprehension) return read_fold(name, given[0]);
        if ((name != "min" && name != "max") || given.size() < 2)
            throw Fault(fmt::format("write it as {}(x[k] for k in range(n))", name));
        Term extreme = read(given[0]);
        for (std::size_t k = 1; k < given.size(); ++k)
            extreme = operation(name, {std::move(extreme), read(given[k])});
        return extreme;
    }
    if (name == "len") return read_length(given[0]);
    if (name == "range") throw Fault("range() belongs after 'for ... in'");
    if (name == "str" || name == "list" || name == "gcd")
        throw Fault(fmt::format("a formula cannot call {}()", name));
    Term first = read(given[0]);
    if (name == "bool") return truth_of(std::move(first));
    if (given.size() == 1) return operation(name, {std::move(first)});
    if (name == "round") throw Fault("in a formula, round() takes no digits");
    if (name == "log") return operation("/", {operation(name, {first}), operation(name, {read(given[1])})});
    return operation("**", {node.name == "pow" ? first : operation("float", {first}), read(given[1])});
}

/// len(x), len(x[r]) and so on.
Term TermReader::read_length(const Node& node) {
    std::size_t axis = 0;
    const Node* base = &node;
    for (; base->op == Op::index; base = &base->children[0])
        axis += base->children[1].op == Op::tuple ? base->children[1].children.size() : 1;
    const Operand* operand = base->op == Op::name ? operand_named(base->name) : nullptr;
    if (operand == nullptr || axis >= operand->shape.size())
        throw Fault("len() takes an array among the arguments, or a row of one");
    return length_term(computation_, operand->shape[axis]);
}

Term TermReader::read_loop(const Node& range, const std::string& name) {
    if (range.op != Op::call || range.name != "range") throw Fault("an index must run over a range()");
    Terms bounds;
    bounds.reserve(3);
    if (range.children.size() == 1) bounds.push_back(number(0));
    for (const Node& bound : range.children) bounds.push_back(read_integer(bound, "a bound of range()"));
    const Term step = bounds.size() == 3 ? bounds[2] : number(1);
    if (step.kind != Term::Kind::number || step.whole == 0 || std::abs(step.whole) > max_positions)
        throw Fault("the step of range() must be a plain number other than 0; multiply the index instead");
    bounds.resize(2);
    return {.kind = Term::Kind::loop, .name = bind(name), .parts = std::move(bounds), .whole = step.whole};
}

Term TermReader::read_fold(const std::string& name, const Node& comprehension) {
    const std::size_t outer = variables_.size();
    Terms clauses;
    bool has_varying_range = false;
    for (std::size_t k = 0; k + 1 < comprehension.children.size(); ++k) {
        const Node& clause = comprehension.children[k];
        if (clause.op != Op::loop) {
            clauses.push_back(read_test(clause));
            continue;
        }
        if (clause.children.size() != 2) throw Fault("give each index a 'for' of its own");
        clauses.push_back(read_loop(clause.children[0], clause.children[1].name));
        has_varying_range |= !std::ranges::all_of(clauses.back().parts, is_fixed);
    }
    if (name.starts_with("arg") && has_varying_range && variables_.size() > outer + 1)
        throw Fault(fmt::format("{}() over several indices needs ranges that only constants set", name));
    Term item = read(comprehension.children.back());
    variables_.resize(outer);
    if (name != "any" && name != "all") return fold_of(name, std::move(clauses), std::move(item), formula_);
    item = name == "any" ? truth_of(item) : operation("not", {truth_of(item)});
    return operation(name == "any" ? "!=" : "==",
                     {fold_of("sum", std::move(clauses), std::move(item), formula_), number(0)});
}

Term length_term(const Computation& computation, const Expression& size) {
    const Node node = expr::parse(size.text);
    if (!is_sum_of_constants(node, computation.constants)) return constant("(" + size.text + ")");
    std::size_t marks = 0;
    return TermReader(computation, "", marks, nullptr).read(node);
}

}  // namespace tutti::detail::compute
