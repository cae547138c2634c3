#include "job/assignments.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <utility>

#include "job/sections.h"

namespace tutti::detail {
namespace {

template <class Number>
std::optional<Number> assigned_number(std::string_view text) {
    Number number{};
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
    if (error != std::errc() || end != text.data() + text.size() || !std::isfinite(number)) return {};
    return number;
}

Value assigned_value(std::string_view text) {
    if (const auto integer = assigned_number<std::int64_t>(text)) return *integer;
    if (const auto real = assigned_number<double>(text)) return *real;
    if (text == "true" || text == "True") return true;
    if (text == "false" || text == "False") return false;
    const bool quoted = text.size() > 1 && text.front() == text.back() && (text[0] == '"' || text[0] == '\'');
    return std::string(quoted ? text.substr(1, text.size() - 2) : text);
}

std::string_view assignment_part(std::string_view text) {
    text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
    return text.substr(0, text.find_last_not_of(' ') + 1);
}

std::vector<Value> comma_separated(std::string_view text) {
    std::vector<Value> values;
    while (true) {
        const std::size_t comma = text.find(',');
        values.push_back(assigned_value(assignment_part(text.substr(0, comma))));
        if (comma == std::string_view::npos) return values;
        text.remove_prefix(comma + 1);
    }
}

bool is_text_value(const Value& value) { return std::holds_alternative<std::string>(value); }

bool has_value(const Parameter& parameter, const Value& value) {
    return std::ranges::count(parameter.values, as_listed_in(parameter, value)) > 0;
}

/// The parameters that are assigned to, each with its assigned values.
std::vector<Parameter> assigned_lists(const Job& job, const NamedValues& assignments,
                                      std::string_view given_to) {
    std::vector<Parameter> lists;
    for (const auto& [name, value] : assignments) {
        if (lists_name(names_of(job.constants), name)) continue;
        const auto parameter = std::ranges::find(job.parameters, name, &Parameter::name);
        if (parameter == job.parameters.end()) {
            std::vector<std::string> known = names_of(job.constants);
            for (const Parameter& entry : job.parameters) known.push_back(entry.name);
            throw InputError(fmt::format("{}: {} has no constant or parameter '{}'{}", given_to, job.path,
                                         name, suggest(name, known)));
        }
        lists.push_back({name, assigned_values(*parameter, value)});
    }
    return lists;
}

}  // namespace

NamedValues parse_assignments(const std::vector<std::string>& words) {
    NamedValues assignments;
    for (const std::string_view word : words) {
        const std::size_t equals = word.find('=');
        const std::string name(assignment_part(word.substr(0, equals)));
        if (equals == std::string::npos || name.empty()) {
            throw InputError(fmt::format("--set takes NAME=VALUE, not '{}'", word));
        }
        if (find_value(assignments, name) != nullptr) {
            throw InputError(fmt::format("--set gives '{}' twice", name));
        }
        assignments.emplace_back(name, assigned_value(assignment_part(word.substr(equals + 1))));
    }
    return assignments;
}

std::vector<Value> assigned_values(const Parameter& listed, const Value& given) {
    if (!is_text_value(given) || has_value(listed, given)) return {as_listed_in(listed, given)};
    const auto& text = std::get<std::string>(given);
    const bool takes_text = std::ranges::any_of(listed.values, is_text_value);
    const bool has_brackets = text.starts_with('[') && text.ends_with(']');
    std::vector<Value> values = comma_separated(has_brackets ? text.substr(1, text.size() - 2) : text);
    for (Value& value : values) {
        if (takes_text && !has_brackets && !has_value(listed, value)) return {given};
        const bool is_stray_text = !takes_text && is_text_value(value) && (has_brackets || values.size() > 1);
        if (is_stray_text || value == Value(std::string()))
            throw InputError(
                fmt::format("--set {}={}: '{}' is not a value for it", listed.name, text, to_text(value)));
        value = as_listed_in(listed, value);
    }
    return without_repeats(values);
}

std::vector<NamedValues> assigned_combinations(const Job& job, const NamedValues& assignments,
                                               std::string_view given_to) {
    constexpr std::size_t most_combinations = 10000;
    std::vector<NamedValues> combinations(1);
    for (const Parameter& list : assigned_lists(job, assignments, given_to)) {
        if (combinations.size() * list.values.size() > most_combinations)
            throw InputError(
                fmt::format("{} gives more than the limit of {} combinations", given_to, most_combinations));
        for (const NamedValues& earlier : std::exchange(combinations, {})) {
            for (const Value& value : list.values)
                combinations.emplace_back(earlier).emplace_back(list.name, value);
        }
    }
    return combinations;
}

NamedValues assigned_parameters(const Job& job, const NamedValues& assignments, std::string_view given_to) {
    NamedValues single;
    for (const Parameter& list : assigned_lists(job, assignments, given_to)) {
        if (list.values.size() > 1)
            throw InputError(
                fmt::format("{}: this takes one configuration, so give '{}' one value", given_to, list.name));
        single.emplace_back(list.name, list.values.front());
    }
    return single;
}

void pin_parameters(Job& job, const NamedValues& assignments) {
    for (const Parameter& pin : assigned_lists(job, assignments, "--set")) {
        const Parameter& parameter = *std::ranges::find(job.parameters, pin.name, &Parameter::name);
        std::vector<std::string> literals;
        for (const Value& value : pin.values) {
            if (!has_value(parameter, value))
                throw InputError(
                    fmt::format("--set: '{}' does not have the value {}", pin.name, to_text(value)));
            literals.push_back(python_literal(value));
        }
        job.restrictions.push_back({fmt::format("{} in [{}]", pin.name, join(literals, ", ")), {"--set"}});
        const auto is_left_out = [&](const NamedValues& configuration) {
            const Value* value = find_value(configuration, pin.name);
            return value != nullptr && !has_value(pin, *value);
        };
        std::erase_if(job.search.start, is_left_out);
        job.is_baseline_pinned_out |= is_left_out(job.baseline);
    }
}

}  // namespace tutti::detail
