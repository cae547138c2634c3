#include "compute/language/formulas.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "compute/language/term_reader.h"
#include "expr/formula.h"

namespace tutti::detail::compute {
namespace {

constexpr std::size_t max_formulas = 64;
constexpr std::size_t max_formula_axes = 8;

struct Target {
    std::string name;
    std::vector<expr::Node> indices;
};

Target parse_target(const Expression& text) {
    try {
        expr::Node node = expr::parse_formula(text.text);
        std::vector<expr::Node> indices;
        while (node.op == expr::Op::index) {
            const expr::Node& inside = node.children[1];
            const std::vector<expr::Node> more =
                inside.op == expr::Op::tuple ? inside.children : std::vector{inside};
            indices.insert(indices.begin(), more.begin(), more.end());
            node = expr::Node(node.children[0]);
        }
        if (node.op != expr::Op::name || node.name.find('.') != std::string::npos)
            throw expr::Fault("a formula's key is an array with its indices, such as \"y[i, j]\"");
        if (indices.size() == 1 && indices[0].op == expr::Op::constant && indices[0].constant.is_integer() &&
            indices[0].constant.integer == 0)
            indices.clear();
        return {node.name, std::move(indices)};
    } catch (const expr::Fault& fault) {
        expr::report(text, fault);
    }
}

/// Habits from NumPy get the formulas' way of saying it, since no name is a near miss for them.
expr::Node parse_value(const std::string& text) {
    constexpr std::array<std::array<std::string_view, 2>, 5> hints{
        {{"unexpected ':'", "there are no slices; give every index, as in sum(x[r, c] for c in range(n))"},
         {"mean'", "there is no mean(); write sum(x[k] for k in range(n)) / n"},
         {"log1p'", "there is no log1p(); write log(1 + x[i])"},
         {"isnan'", "there is no isnan(); write x[i] != x[i]"},
         {"where'", "there is no where(); write a if test else b"}}};
    try {
        return expr::parse_formula(text);
    } catch (const expr::Fault& fault) {
        for (const auto& [symptom, hint] : hints) {
            if (std::string_view(fault.what()).find(symptom) != std::string_view::npos)
                throw expr::Fault(std::string(hint));
        }
        throw;
    }
}

/// Reads each formula when it is first needed, so that they come out in order.
class FormulaReader {
public:
    explicit FormulaReader(const Computation& computation) : computation_(computation) {
        // A quotient of large integers needs more digits than a float32 has.
        if (std::ranges::none_of(computation.operands, is_floating, &Operand::type))
            formulas_.real_type = ElementType::float64;
        for (const Operand& operand : computation.operands) {
            if (operand.shape.empty()) continue;
            if (operand.type == ElementType::float64) formulas_.real_type = operand.type;
            Array& array = formulas_.arrays[operand.name] = {operand.type};
            for (const Expression& size : operand.shape)
                array.shape.push_back(length_term(computation, size));
        }
        for (const WrittenFormula& written : computation.formulas) {
            const Formula formula{target_name(written.target), written};
            if (unread_.size() == max_formulas)
                formula.fail(fmt::format("there are more than the limit of {} formulas", max_formulas));
            if (!unread_.emplace(formula.name, written).second)
                formula.fail(fmt::format("'{}' already has a formula", formula.name));
        }
    }

    Formulas read() {
        for (const Operand& operand : computation_.operands) {
            if (operand.is_written && !unread_.contains(operand.name))
                fail_at(operand.origin, fmt::format("'{}' is written, but has no formula", operand.name));
        }
        for (const WrittenFormula& written : computation_.formulas) find_array(target_name(written.target));
        for (const Formula& formula : formulas_.list) {
            if (formula.is_argument || used_.contains(formula.name)) continue;
            formula.fail(fmt::format("'{}' is no argument, and no formula uses it", formula.name));
        }
        return std::move(formulas_);
    }

private:
    const Array* find_array(const std::string& name) {
        const auto open = std::ranges::find(open_, name);
        if (open != open_.end() && (name != open_.back() || !has_contents(name))) {
            throw expr::Fault(
                fmt::format("a cycle: {} needs {}", fmt::join(open, open_.end(), " needs "), name) +
                (name == open_.back()
                     ? "; only a read_write argument has old values, and a running total is written "
                       "sum(x[j] for j in range(i + 1))"
                     : ""));
        }
        if (!open_.empty()) used_.insert(name);
        if (const auto entry = unread_.extract(name)) read_formula({name, entry.mapped()});
        const auto found = formulas_.arrays.find(name);
        return found == formulas_.arrays.end() ? nullptr : &found->second;
    }

    bool has_contents(const std::string& name) const {
        const auto operand = std::ranges::find(computation_.operands, name, &Operand::name);
        return operand != computation_.operands.end() && operand->has_contents;
    }

    void read_formula(Formula formula) {
        open_.push_back(formula.name);
        try {
            TermReader reader(computation_, formula.name, marks_,
                              [this](const std::string& name) { return find_array(name); });
            read_axes(formula, reader);
            formula.value = reader.read(parse_value(formula.written.value.text));
        } catch (const expr::Fault& fault) {
            formula.fail(fault.what());
        }
        open_.pop_back();
        refuse_races(formula);
        if (!formula.is_argument) {
            const Term& value = formula.value;
            const bool is_small = value.is_test() || value.finds_position();
            formulas_.arrays[formula.name] = {value.is_real ? formulas_.real_type
                                              : is_small    ? ElementType::int32
                                                            : ElementType::int64,
                                              Terms(formula.axes.size(), unknown_length())};
        }
        formulas_.list.push_back(std::move(formula));
    }

    void read_axes(Formula& formula, TermReader& reader) {
        const Target target = parse_target(formula.written.target);
        if (target.indices.size() > max_formula_axes)
            throw expr::Fault(fmt::format("it has more than the limit of {} axes", max_formula_axes));
        if (find_value(computation_.constants, formula.name) != nullptr)
            throw expr::Fault(fmt::format("'{}' is already the name of a constant", formula.name));
        for (const expr::Node& index : target.indices) {
            const Term axis = read_axis(index, reader);
            for (const Term& earlier : formula.axes) {
                if (unmarked(earlier.name) == unmarked(axis.name))
                    throw expr::Fault(fmt::format("the index '{}' is there twice", unmarked(axis.name)));
            }
            formula.axes.push_back(axis);
        }
        const auto operand = std::ranges::find(computation_.operands, formula.name, &Operand::name);
        if (operand != computation_.operands.end()) take_declared_shape(formula, *operand);
    }

    static Term read_axis(const expr::Node& index, TermReader& reader) {
        if (index.op == expr::Op::name) return loop_over(reader.bind(index.name), unknown_length());
        if (index.relations != std::vector{expr::Relation::in} || index.children[0].op != expr::Op::name) {
            throw expr::Fault(
                "the key's indices must be plain names; to scatter, write "
                "\"h[b]\" = \"sum(w[i] for i in range(n) if key[i] == b)\"");
        }
        Term axis = reader.read_loop(index.children[1], index.children[0].name);
        if (!axis.parts[0].is_whole(0) || axis.whole != 1 || !is_fixed(axis.stop()))
            throw expr::Fault("the range of an axis takes one bound, which only constants set");
        return axis;
    }

    void take_declared_shape(Formula& formula, const Operand& operand) {
        if (!operand.is_written)
            throw expr::Fault(fmt::format("'{}' is {}", operand.name,
                                          operand.shape.empty() ? "a scalar; for one result, give it size = 1"
                                                                : "only read; set its access to \"write\""));
        formula.is_argument = true;
        Terms& shape = formulas_.arrays.at(formula.name).shape;
        if (formula.axes.empty() && shape.size() == 1 && shape[0].is_whole(1)) shape.clear();
        if (shape.size() != formula.axes.size())
            throw expr::Fault(fmt::format("the argument '{}' has the shape {}, so it takes {} {}",
                                          operand.name, unmarked(text_of(element("", operand.type, shape))),
                                          shape.size(), shape.size() == 1 ? "index" : "indices"));
        for (std::size_t k = 0; k < shape.size(); ++k) {
            if (text_of(formula.axes[k].stop()) != text_of(unknown_length()))
                throw expr::Fault("an argument has its 'size', so its indices take no range");
            formula.axes[k] = loop_over(formula.axes[k].name, shape[k]);
        }
    }

    /// Another thread may already have changed any other element.
    static void refuse_races(const Formula& formula) {
        const std::string own = text_of(element(formula.name, {}, variables_of(formula.axes)));
        visit_parts(formula.value, [&](const Term& part, const Place&) {
            if (!part.is_element() || part.name != formula.name || text_of(part) == own) return;
            formula.fail(unmarked(
                fmt::format("it reads {:.80}, but in place it can read only {}", text_of(part), own)));
        });
    }

    const Computation& computation_;
    Formulas formulas_;
    std::map<std::string, WrittenFormula> unread_;
    std::vector<std::string> open_;
    NameSet used_;
    std::size_t marks_ = 0;
};

}  // namespace

void Formula::fail(std::string_view cause, const std::string& values) const {
    expr::report(written.target, expr::Fault(std::string(cause)), values);
}

std::string target_name(const Expression& target) { return parse_target(target).name; }

Formulas read_formulas(const Computation& computation) {
    Formulas formulas = FormulaReader(computation).read();
    infer_shapes(formulas);
    return formulas;
}

std::int64_t value_of(const Term& term, const Scope& scope, const Origin& origin) {
    return term.kind == Term::Kind::number ? term.whole : evaluate_integer({text_of(term), origin}, scope);
}

}  // namespace tutti::detail::compute
