#include "space/verdicts.h"

#include <algorithm>
#include <cstring>
#include <utility>

namespace tutti::detail {
namespace {

constexpr std::size_t max_remembered = std::size_t{1} << 23;
/// Roughly, in operations on one lane of a batch.
constexpr std::uint64_t interpreted_cost = 20;
constexpr std::uint64_t raising_cost = 5000;

expr::Column::Type column_type(const std::vector<expr::Datum>& values) {
    if (std::ranges::all_of(values, &expr::Datum::is_integer)) return expr::Column::Type::integer;
    const auto is_real = [](const expr::Datum& value) { return value.kind == expr::Kind::real; };
    return std::ranges::all_of(values, is_real) ? expr::Column::Type::real : expr::Column::Type::other;
}

std::uint8_t verdict_on(bool passes) { return passes ? verdict_known : verdict_known | verdict_rejects; }

/// Eight at a time.
void add_verdicts(std::uint8_t* out, const std::uint8_t* known, std::size_t count) {
    std::size_t k = 0;
    for (std::uint64_t a = 0, b = 0; k + sizeof a <= count; k += sizeof a) {
        std::memcpy(&a, out + k, sizeof a);
        std::memcpy(&b, known + k, sizeof b);
        a |= b;
        std::memcpy(out + k, &a, sizeof a);
    }
    for (; k < count; ++k) out[k] |= known[k];
}

}  // namespace

Verdicts::Verdicts(const Condition& condition, const std::vector<Parameter>& parameters, const Group& group,
                   const Group::Field& last, SearchWork& work)
    : formula_(&condition.formula), last_(last), batch_(condition.formula), work_(&work) {
    interpreter_.slots.resize(formula_->slot_count);
    for (const std::size_t parameter : condition.parameters) {
        Input input{*std::ranges::find(group.fields, parameter, &Group::Field::parameter)};
        for (const Value& value : parameters[parameter].values)
            input.values.push_back(expr::from_value(value));
        batch_.slots[inputs_.size()].type = column_type(input.values);
        inputs_.push_back(std::move(input));
    }
    std::size_t size = last.values;
    for (std::size_t k = inputs_.size(); k-- > 0 && remembers_;) {
        if (inputs_[k].field.parameter == last.parameter) continue;
        inputs_[k].stride = size;
        size *= inputs_[k].field.values;
        remembers_ = size <= max_remembered;
    }
    if (remembers_) table_.resize(size);
}

void Verdicts::judge(std::span<const Partial> partials, std::span<std::uint8_t> combined) {
    const std::size_t width = last_.values;
    rows_.assign(partials.size(), 0);
    if (remembers_) {
        for (const Input& input : inputs_) {
            const Group::Field field = input.field;
            const std::size_t stride = input.stride;
            for (std::size_t k = 0; stride != 0 && k < partials.size(); ++k) {
                rows_[k] += field.of(partials[k].key) * stride;
            }
        }
    } else {
        table_.assign(combined.size(), 0);
        for (std::size_t k = 0; k < partials.size(); ++k) rows_[k] = k * width;
    }
    for (std::size_t k = 0; k < partials.size(); ++k) {
        if (table_[rows_[k]] != 0) continue;
        table_[rows_[k]] = verdict_known;
        for (std::uint32_t position = 0; position < width; ++position) {
            enqueue(partials[k].key | GroupKey{position} << last_.shift, rows_[k] + position);
        }
    }
    flush();
    std::uint8_t* out = combined.data();
    for (const std::size_t row : rows_) {
        add_verdicts(out, table_.data() + row, width);
        out += width;
    }
    work_->done += combined.size() + partials.size() * inputs_.size();
}

void Verdicts::enqueue(GroupKey key, std::size_t place) {
    queued_keys_.push_back(key);
    queued_places_.push_back(place);
    if (queued_keys_.size() == expr::max_lanes) flush();
}

void Verdicts::flush() {
    const std::size_t count = queued_keys_.size();
    if (count == 0) return;
    for (std::size_t slot = 0; slot < inputs_.size(); ++slot) {
        const Group::Field field = inputs_[slot].field;
        const expr::Datum* values = inputs_[slot].values.data();
        const GroupKey* keys = queued_keys_.data();
        expr::Column& column = batch_.slots[slot];
        if (column.type == expr::Column::Type::real) {
            for (std::size_t k = 0; k < count; ++k) column.reals[k] = values[field.of(keys[k])].real;
        } else {
            for (std::size_t k = 0; k < count; ++k) {
                column.integers[k] = static_cast<std::int64_t>(values[field.of(keys[k])].integer);
            }
        }
    }
    if (!work_->is_spent()) work_->done += count * (batch_.run(count) + inputs_.size());
    for (std::size_t k = 0; k < count && !work_->is_spent(); ++k) {
        table_[queued_places_[k]] =
            batch_.failed[k] ? interpret(queued_keys_[k]) : verdict_on(batch_.result.is_true(k));
    }
    queued_keys_.clear();
    queued_places_.clear();
}

std::uint8_t Verdicts::interpret(GroupKey key) {
    for (std::size_t slot = 0; slot < inputs_.size(); ++slot) {
        interpreter_.slots[slot] = inputs_[slot].values[inputs_[slot].field.of(key)];
    }
    interpreter_.budget = {};
    std::uint8_t verdict = verdict_known | verdict_raises;
    try {
        verdict = verdict_on(expr::is_true(interpreter_.value_of(formula_->root)));
    } catch (const expr::Fault&) {
        work_->done += raising_cost;
    }
    work_->done +=
        interpreted_cost * (formula_->root.weight + expr::max_operations - interpreter_.budget.operations);
    return verdict;
}

}  // namespace tutti::detail
