#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>
#include <limits>
#include <utility>

#include "compute/reference/host_program.h"

namespace tutti::detail::compute {
namespace {

using Code = HostStep::Code;
using Bits = std::uint64_t;

template <class Number>
bool holds(Code relation, Number a, Number b) {
    switch (relation) {
        case Code::less:
            return a < b;
        case Code::at_most:
            return a <= b;
        case Code::more:
            return a > b;
        case Code::at_least:
            return a >= b;
        default:
            return (a == b) == (relation == Code::equal);
    }
}

Bits wrapping_power(Bits base, Bits exponent) {
    Bits result = 1;
    for (; exponent > 0; exponent /= 2, base *= base) result *= exponent % 2 == 1 ? base : 1;
    return result;
}

HostValue value_of_nothing(Code fold) {
    using Limits = std::numeric_limits<std::int64_t>;
    if (fold == Code::minimum) return {Limits::max(), HUGE_VAL};
    if (fold == Code::maximum) return {Limits::min(), -HUGE_VAL};
    return fold == Code::sum ? HostValue{0, 0} : HostValue{1, 1};
}

void take_item(Code fold, bool is_real, HostValue item, std::int64_t position, FoldState& state) {
    HostValue& value = state.value;
    if (std::isnan(item.real) && (fold == Code::minimum || fold == Code::maximum)) return;
    const bool is_first = state.position < 0;
    if (fold == Code::sum && !is_first) {
        value = {static_cast<std::int64_t>(Bits(value.whole) + item.whole), value.real + item.real};
    } else if (fold == Code::product && !is_first) {
        value = {static_cast<std::int64_t>(Bits(value.whole) * item.whole), value.real * item.real};
    } else if (const Code better = fold == Code::minimum ? Code::less : Code::more;
               is_first ||
               (is_real ? holds(better, item.real, value.real) : holds(better, item.whole, value.whole))) {
        state = {item, position};
    }
}

}  // namespace

void HostProgram::refuse(const HostStep& step, const std::string& cause) const {
    NameSet others = free_variables(*step.term);
    NamedValues values;
    const auto add = [&](const std::string& name) {
        values.emplace_back(unmarked(name), slots_[slot_numbers_.at(name)]);
    };
    for (const Term& axis : current_->axes) {
        add(axis.name);
        others.erase(axis.name);
    }
    for (const std::string& name : others) add(name);
    current_->fail(fmt::format("{:.120} {}", unmarked(text_of(*step.term)), cause), to_text(values));
}

void HostProgram::store(HostArray& array, std::int64_t position, void* place) {
    for (std::size_t k = array.shape.size(); k-- > 0; position /= array.shape[k])
        slots_[array.slots[k]] = position % array.shape[k];
    operations += array.value.weight;
    const Formula* outer = std::exchange(current_, array.formula);
    if (array.value.is_real) {
        store_number(array.type, place, 0, real(array.value));
    } else {
        store_integer(array.type, place, 0, whole(array.value));
    }
    current_ = outer;
}

HostValue HostProgram::computed(const HostStep& step) {
    HostArray& array = *step.array;
    const std::int64_t position = position_of(step);
    std::optional<HostValue> passing;
    std::optional<HostValue>& value = array.is_worth_keeping ? array.kept[position] : passing;
    if (value) return *value;
    Bits room = 0;
    store(array, position, &room);
    return value.emplace(step.is_real ? HostValue{0, load_number(array.type, &room, 0)}
                                      : HostValue{load_integer(array.type, &room, 0)});
}

std::int64_t HostProgram::position_of(const HostStep& step) {
    const std::vector<std::int64_t>& shape = step.array->shape;
    std::int64_t position = 0;
    for (std::size_t k = 0; k < shape.size(); ++k) {
        const HostStep& part = step.parts[k];
        const std::int64_t index = part.code == Code::variable ? slots_[part.slot] : whole(part);
        if (index < 0 || index >= shape[k]) {
            refuse(step, fmt::format("is out of range: the index {}is {}, and '{}' has the shape {}",
                                     shape.size() > 1 ? fmt::format("on axis {} ", k) : "", index,
                                     step.term->name, fmt::join(shape, " x ")));
        }
        position = position * shape[k] + index;
    }
    return position;
}

const HostStep& HostProgram::chosen(const HostStep& step) {
    const std::int64_t selector = whole(step.parts[0]);
    if (step.code == Code::choose) return step.parts[selector != 0 ? 1 : 2];
    if (selector < 0 || std::cmp_greater_equal(selector, step.parts.size() - 1))
        refuse(step, fmt::format("is out of range: the index is {}", selector));
    return step.parts[1 + selector];
}

double HostProgram::real(const HostStep& step) {
    switch (step.code) {
        case Code::value:
            return step.value.real;
        case Code::load:
            return load_number(step.array->type, step.array->contents, position_of(step));
        case Code::computed:
            return computed(step).real;
        case Code::to_real:
            return rounded(static_cast<double>(whole(step.parts[0])));
        case Code::function:
            return rounded(step.function(real(step.parts[0])));
        case Code::negate:
            return -real(step.parts[0]);
        case Code::absolute:
            return std::abs(real(step.parts[0]));
        case Code::choose:
        case Code::pick:
            return real(chosen(step));
        default:
            if (step.memory) return rounded(fold(step).real);
    }
    const double a = real(step.parts[0]);
    const double b = real(step.parts[1]);
    switch (step.code) {
        case Code::add:
            return rounded(a + b);
        case Code::subtract:
            return rounded(a - b);
        case Code::multiply:
            return rounded(a * b);
        case Code::divide:
            return rounded(a / b);
        case Code::floor_divide:
            return std::floor(rounded(a / b));
        case Code::modulo: {
            const double rest = std::fmod(a, b);
            return rest != 0 && (rest < 0) != (b < 0) ? rounded(rest + b) : rest;
        }
        case Code::power:
            return rounded(std::pow(a, b));
        default:
            return step.code == Code::least ? std::fmin(a, b) : std::fmax(a, b);
    }
}

std::int64_t HostProgram::whole(const HostStep& step) {
    const std::vector<HostStep>& parts = step.parts;
    switch (step.code) {
        case Code::value:
            return step.value.whole;
        case Code::variable:
            return slots_[step.slot];
        case Code::load:
            return load_integer(step.array->type, step.array->contents, position_of(step));
        case Code::computed:
            return computed(step).whole;
        case Code::to_whole: {
            const double value = step.function(real(parts[0]));
            if (!(std::abs(value) < 0x1p63)) refuse(step, fmt::format("is {}, which is no integer", value));
            return static_cast<std::int64_t>(value);
        }
        case Code::both:
            return whole(parts[0]) != 0 ? whole(parts[1]) : 0;
        case Code::either:
            return whole(parts[0]) != 0 ? 1 : whole(parts[1]);
        case Code::choose:
        case Code::pick:
            return whole(chosen(step));
        default:
            if (step.memory) return fold(step).whole;
    }
    if (parts[0].is_real) return holds(step.code, real(parts[0]), real(parts[1])) ? 1 : 0;
    const std::int64_t a = whole(parts[0]);
    return arithmetic(step, a, parts.size() > 1 ? whole(parts[1]) : 0);
}

std::int64_t HostProgram::arithmetic(const HostStep& step, std::int64_t a, std::int64_t b) const {
    const auto wrapped = [](Bits bits) { return static_cast<std::int64_t>(bits); };
    switch (step.code) {
        case Code::add:
            return wrapped(Bits(a) + b);
        case Code::subtract:
            return wrapped(Bits(a) - b);
        case Code::multiply:
            return wrapped(Bits(a) * b);
        case Code::floor_divide:
        case Code::modulo: {
            if (b == 0) refuse(step, "divides by zero");
            const std::int64_t quotient =
                b == -1 ? wrapped(-Bits(a)) : a / b - (a % b != 0 && (a < 0) != (b < 0));
            return step.code == Code::modulo ? wrapped(Bits(a) - Bits(quotient) * b) : quotient;
        }
        case Code::power:
            if (b < 0) refuse(step, "raises an integer to a negative power; use float()");
            return wrapped(wrapping_power(a, b));
        case Code::negate:
            return wrapped(-Bits(a));
        case Code::absolute:
            return a < 0 ? wrapped(-Bits(a)) : a;
        case Code::least:
            return std::min(a, b);
        case Code::greatest:
            return std::max(a, b);
        case Code::bit_and:
            return a & b;
        case Code::bit_or:
            return a | b;
        case Code::bit_xor:
            return a ^ b;
        case Code::invert:
            return ~a;
        case Code::shift_left:
        case Code::shift_right:
            if (b < 0 || b > 63) refuse(step, fmt::format("shifts by {}, which is not from 0 to 63", b));
            return step.code == Code::shift_left ? wrapped(Bits(a) << b) : a >> b;
        case Code::deny:
            return a == 0 ? 1 : 0;
        default:
            return holds(step.code, a, b) ? 1 : 0;
    }
}

std::int64_t HostProgram::turns_of(const HostStep& loop, std::int64_t start) {
    const std::int64_t stop = whole(loop.parts[1]);
    const std::int64_t step = loop.value.whole;
    const double turns =
        std::ceil((static_cast<double>(stop) - static_cast<double>(start)) / static_cast<double>(step));
    if (std::abs(turns) > max_positions)
        refuse(loop, fmt::format("spans more than the limit of {}", max_positions));
    return std::max<std::int64_t>((stop - start + step + (step > 0 ? -1 : 1)) / step, 0);
}

void HostProgram::run_clauses(const HostStep& fold, std::size_t clause, std::int64_t position) {
    const HostStep& part = fold.parts[clause];
    FoldMemory& memory = *fold.memory;
    if (clause + 1 == fold.parts.size()) {
        std::int64_t group = 0;
        for (const auto& [slot, length] : memory.keys) group = group * length + slots_[slot];
        const HostValue item = part.is_real ? HostValue{0, real(part)} : HostValue{whole(part)};
        take_item(fold.code, part.is_real, item, position,
                  memory.keys.empty() ? memory.state : memory.groups[group]);
    } else if (part.code == Code::loop) {
        const std::int64_t start = whole(part.parts[0]);
        const std::int64_t turns = turns_of(part, start);
        operations += turns * part.weight;
        for (std::int64_t turn = 0; turn < turns; ++turn) {
            slots_[part.slot] = start + turn * part.value.whole;
            run_clauses(fold, clause + 1, fold.term->finds_position() ? position * turns + turn : 0);
        }
    } else if (part.code == Code::key) {
        const std::int64_t key = whole(part.parts[0]);
        if (key < 0 || key >= part.value.whole) return;
        const std::int64_t asked = std::exchange(slots_[part.slot], key);
        run_clauses(fold, clause + 1, position);
        slots_[part.slot] = asked;
    } else if (whole(part) != 0) {
        run_clauses(fold, clause + 1, position);
    }
}

FoldState HostProgram::running_fold(const HostStep& step) {
    constexpr std::int64_t spacing = 256;
    FoldMemory& memory = *step.memory;
    const HostStep& loop = step.parts[0];
    const std::int64_t start = whole(loop.parts[0]);
    const std::int64_t turns = turns_of(loop, start);
    const std::int64_t nearest = std::min(turns / spacing, std::ssize(memory.checkpoints) - 1);
    if (memory.done > turns || memory.done < nearest * spacing) {
        memory.done = nearest * spacing;
        memory.state = memory.checkpoints[nearest];
    }
    operations += (turns - memory.done) * loop.weight;
    while (memory.done < turns) {
        slots_[loop.slot] = start + memory.done * loop.value.whole;
        run_clauses(step, 1, memory.done);
        if (++memory.done == std::ssize(memory.checkpoints) * spacing)
            memory.checkpoints.push_back(memory.state);
    }
    return memory.state;
}

HostValue HostProgram::fold(const HostStep& step) {
    FoldMemory& memory = *step.memory;
    bool is_fresh = !std::exchange(memory.is_filled, true);
    for (std::size_t k = 0; k < memory.inputs.size(); ++k)
        is_fresh |=
            std::exchange(memory.input_values[k], slots_[memory.inputs[k]]) != slots_[memory.inputs[k]];
    if (is_fresh) {
        memory.done = 0;
        memory.state = {};
        memory.checkpoints.assign(1, {});
        memory.groups = {};
        if (!memory.keys.empty()) run_clauses(step, 0, 0);
    }
    std::int64_t group = 0;
    for (const auto& [slot, length] : memory.keys) group = group * length + slots_[slot];
    const FoldState state = memory.keys.empty() ? running_fold(step) : memory.groups[group];
    if (step.term->finds_position()) return {state.position};
    return state.position < 0 ? value_of_nothing(step.code) : state.value;
}

}  // namespace tutti::detail::compute
