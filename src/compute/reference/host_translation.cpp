#include <algorithm>

#include "compute/reference/host_program.h"
#include "expr/functions.h"

namespace tutti::detail::compute {
namespace {

using Code = HostStep::Code;

void make_real(HostStep& step) {
    if (step.is_real) return;
    HostStep conversion{.code = Code::to_real, .term = step.term, .is_real = true};
    conversion.parts.push_back(std::move(step));
    step = std::move(conversion);
}

void split_at_and(const Term& clause, std::vector<const Term*>& clauses) {
    if (!clause.is("and")) return clauses.push_back(&clause);
    for (const Term& part : clause.parts) split_at_and(part, clauses);
}

/// In `key == index`, the side with the key. Null for any other clause.
const Term* key_compared_with(const std::string& index, const Term& clause) {
    for (std::size_t side = 0; clause.is("==") && side < 2; ++side) {
        const Term& key = clause.parts[side];
        if (text_of(clause.parts[1 - side]) == index && !key.is_real && !uses_any(key, {index})) return &key;
    }
    return nullptr;
}

}  // namespace

HostProgram::HostProgram(const Computation& computation, const Formulas& formulas, const Scope& problem,
                         const std::vector<const void*>& contents)
    : problem_(problem), is_single_(formulas.real_type == ElementType::float32) {
    for (std::size_t k = 0; k < contents.size(); ++k)
        arrays_[computation.operands[k].name] = {.type = computation.operands[k].type,
                                                 .contents = contents[k]};
    for (const auto& [name, described] : formulas.arrays) {
        HostArray& array = arrays_[name];
        array.type = described.type;
        for (const Term& length : described.shape) {
            array.shape.push_back(value_of(length, problem, {}));
            array.size *= array.shape.back();
        }
    }
    for (const Formula& formula : formulas.list) {
        HostArray& array = arrays_.at(formula.name);
        array.formula = &formula;
        for (const Term& axis : formula.axes) array.slots.push_back(slot_of(axis.name));
        array.value = translate(formula.value, array);
        array.value.weight = weight_of(formula.value) + 16;
    }
}

std::size_t HostProgram::slot_of(const std::string& variable) {
    const auto [entry, is_new] = slot_numbers_.try_emplace(variable, slots_.size());
    if (is_new) slots_.push_back(0);
    return entry->second;
}

HostStep HostProgram::translate_leaf(const Term& term, const HostArray& owner) {
    HostStep step{.term = &term, .is_real = term.is_real, .value = {term.whole, term.real}};
    const Expression name{term.name, owner.formula->written.value.origin};
    if (term.kind == Term::Kind::variable) {
        step.code = Code::variable;
        step.slot = slot_of(term.name);
    } else if (term.kind == Term::Kind::constant) {
        step.value = term.is_real ? HostValue{0, evaluate_number(name, problem_)}
                                  : HostValue{evaluate_integer(name, problem_)};
    } else if (term.kind == Term::Kind::scalar) {
        const void* scalar = arrays_.at(term.name).contents;
        step.value = {term.is_real ? 0 : load_integer(term.type, scalar, 0),
                      load_number(term.type, scalar, 0)};
    }
    step.value.real = rounded(step.value.real);
    return step;
}

HostStep HostProgram::translate(const Term& term, HostArray& owner) {
    if (term.parts.empty() && !term.is_element()) return translate_leaf(term, owner);
    HostStep step{.term = &term, .is_real = term.is_real};
    if (term.is_fold()) {
        translate_fold(step, owner);
        return step;
    }
    for (const Term& part : term.parts) step.parts.push_back(translate(part, owner));
    if (term.is_loop()) {
        step.code = Code::loop;
        step.slot = slot_of(term.name);
        step.value.whole = term.whole;
    } else if (term.is_element()) {
        step.array = &arrays_.at(term.name);
        step.code = step.array->formula == nullptr || step.array == &owner ? Code::load : Code::computed;
        owner.is_worth_keeping |= step.code == Code::computed;
    } else {
        translate_operation(step);
    }
    return step;
}

void HostProgram::translate_operation(HostStep& step) const {
    static const std::map<std::string, Code> codes{
        {"+", Code::add},           {"-", Code::subtract}, {"*", Code::multiply},   {"/", Code::divide},
        {"//", Code::floor_divide}, {"%", Code::modulo},   {"**", Code::power},     {"neg", Code::negate},
        {"abs", Code::absolute},    {"min", Code::least},  {"max", Code::greatest}, {"&", Code::bit_and},
        {"|", Code::bit_or},        {"^", Code::bit_xor},  {"~", Code::invert},     {"<<", Code::shift_left},
        {">>", Code::shift_right},  {"<", Code::less},     {"<=", Code::at_most},   {">", Code::more},
        {">=", Code::at_least},     {"==", Code::equal},   {"!=", Code::unequal},   {"and", Code::both},
        {"or", Code::either},       {"not", Code::deny},   {"if", Code::choose},    {"pick", Code::pick}};
    const std::string& name = step.term->name;
    if (const auto code = codes.find(name); code != codes.end()) {
        step.code = code->second;
    } else if (name == "float" || (!step.is_real && !step.parts[0].is_real)) {
        HostStep operand = std::move(step.parts[0]);
        if (step.is_real) make_real(operand);
        step = std::move(operand);
        return;
    } else {
        step.code = step.is_real ? Code::function : Code::to_whole;
        step.function = expr::find_function(name, 1).on_real;
    }
    if (!step.is_real && std::ranges::none_of(step.parts, &HostStep::is_real)) return;
    const bool selects = step.code == Code::choose || step.code == Code::pick;
    std::for_each(step.parts.begin() + (selects ? 1 : 0), step.parts.end(), make_real);
}

void HostProgram::translate_fold(HostStep& step, HostArray& owner) {
    const Term& fold = *step.term;
    step.code = fold.name == "sum"           ? Code::sum
                : fold.name == "prod"        ? Code::product
                : fold.name.ends_with("min") ? Code::minimum
                                             : Code::maximum;
    step.memory = std::make_unique<FoldMemory>();
    owner.is_worth_keeping = true;
    std::vector<const Term*> clauses;
    for (std::size_t k = 0; k + 1 < fold.parts.size(); ++k) split_at_and(fold.parts[k], clauses);
    NameSet used;
    NameSet own;
    for (const Term* clause : clauses) {
        step.parts.push_back(translate(*clause, owner));
        step.parts.back().weight = weight_of(fold);
        for (std::size_t k = 0; k < owner.slots.size(); ++k) {
            const std::string& index = owner.formula->axes[k].name;
            const Term* key = key_compared_with(index, *clause);
            if (key == nullptr || used.contains(index) || !uses_any(*key, own)) continue;
            HostStep binding{.code = Code::key, .value = {owner.shape[k]}, .slot = owner.slots[k]};
            binding.parts.push_back(translate(*key, owner));
            step.parts.back() = std::move(binding);
            step.memory->keys.emplace_back(owner.slots[k], owner.shape[k]);
            own.insert(index);
            break;
        }
        used.merge(free_variables(*clause));
        if (clause->is_loop()) own.insert(clause->name);
    }
    step.parts.push_back(translate(fold.item(), owner));

    // A running fold goes on from where it was if nothing but the end of its first loop has changed.
    Term lasting = fold;
    if (step.memory->keys.empty()) lasting.parts[0].parts[1] = number(0);
    for (const std::string& name : free_variables(lasting)) {
        if (!own.contains(name)) step.memory->inputs.push_back(slot_of(name));
    }
    step.memory->input_values.resize(step.memory->inputs.size());
}

}  // namespace tutti::detail::compute
