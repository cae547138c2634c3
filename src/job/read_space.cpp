#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "job/assignments.h"
#include "job/sections.h"

namespace tutti::detail {
namespace {

constexpr std::size_t max_parameter_values = 1'000'000;
constexpr std::size_t max_problems = 10'000;

/// One spelling for values that Python holds equal, such as 1, 1.0 and true.
Value canonical_value(const Value& value) {
    if (const auto* flag = std::get_if<bool>(&value)) return std::int64_t{*flag ? 1 : 0};
    const auto* real = std::get_if<double>(&value);
    if (real != nullptr && std::abs(*real) < 1e18 && *real == std::floor(*real)) {
        return static_cast<std::int64_t>(*real);
    }
    return value;
}

void check_value_list(const Node& entry, const std::vector<Value>& values) {
    if (values.empty()) entry.fail(fmt::format("'{}' has no values", entry.key));
    if (values.size() > max_parameter_values) {
        entry.fail(fmt::format("'{}' has more than the limit of {} values", entry.key, max_parameter_values));
    }
    for (const Value& value : values) {
        if (const auto* real = std::get_if<double>(&value); real != nullptr && !std::isfinite(*real)) {
            entry.fail(fmt::format("'{}' has a value that is not finite", entry.key));
        }
    }
    const std::vector<Value> distinct = without_repeats(values);
    if (distinct.size() == values.size()) return;
    const Value& repeated = *std::ranges::mismatch(values, distinct).in1;
    entry.fail(fmt::format("'{}' lists the value {} twice", entry.key, to_text(repeated)));
}

std::vector<Value> evaluate_values(const Node& entry, const Job& job, const Scope& scope) {
    const Expression expression = entry.expression();
    for (const std::string& name : names_in(expression)) {
        if (scope.values.contains(name)) continue;
        if (lists_name(names_of(job.constants), name) || lists_name(names_of(job.parameters), name) ||
            name.starts_with("device.")) {
            entry.fail(
                fmt::format("'{}' cannot use '{}', which varies: only earlier constants with one value",
                            entry.key, name));
        }
        if (name == expression.text) {
            entry.fail(fmt::format("unknown name '{0}'; for text, write a list: [\"{0}\"]", name));
        }
    }
    return evaluate_list(expression, scope);
}

Parameter read_values(const Node& entry, const Job& job, const Scope& scope) {
    check_new_name(entry, job);
    Parameter parameter{entry.key, {}};
    if (entry.holds<std::string>()) {
        parameter.values = evaluate_values(entry, job, scope);
    } else {
        for (const Node* element : entry.elements()) parameter.values.push_back(element->scalar());
    }
    check_value_list(entry, parameter.values);
    return parameter;
}

const std::vector<Node>& limited_entries(const Node& table) {
    if (table.entries().size() > max_job_entries) {
        table.fail(fmt::format("more than the limit of {} {}", max_job_entries, table.key));
    }
    return table.entries();
}

bool follows_varying_constant(const Node& entry, const Job& job, const Scope& fixed) {
    if (!entry.holds<std::string>()) return false;
    const auto varies = [&](const std::string& name) {
        return lists_name(names_of(job.constants), name) && !fixed.values.contains(name);
    };
    return std::ranges::any_of(names_in(entry.expression()), varies);
}

/// Returns those with one value.
Scope read_constants(const Node& table, Job& job, const NamedValues& pinned) {
    Scope fixed;
    Scope first_problem;
    std::size_t problems = 1;
    for (const Node& entry : limited_entries(table)) {
        const bool follows = follows_varying_constant(entry, job, fixed);
        Parameter constant = read_values(entry, job, follows ? first_problem : fixed);
        const bool was_single = constant.values.size() == 1;
        const Value* given = find_value(pinned, entry.key);
        if (given != nullptr) constant.values = assigned_values(constant, *given);
        const bool is_single = was_single && constant.values.size() == 1;
        if (follows && given == nullptr) {
            if (!is_single)
                entry.fail(
                    fmt::format("'{}' follows a constant that varies, so it must have one value", entry.key));
            job.derived_constants.emplace_back(entry.key, entry.expression());
        } else if (is_single) {
            fixed.values[entry.key] = constant.values.front();
        }
        if (entry.is_list() || !is_single) job.listed_constants.push_back(entry.key);
        problems *= constant.values.size();
        if (problems > max_problems) {
            entry.fail(fmt::format("the constants make more than the limit of {} problems", max_problems));
        }
        first_problem.values[entry.key] = constant.values.front();
        job.constants.push_back(std::move(constant));
    }
    return fixed;
}

Value listed_value(const Node& entry, const Parameter& parameter) {
    for (const Value& value : parameter.values) {
        if (same_value(value, entry.scalar())) return value;
    }
    entry.fail(fmt::format("{} is not among the values of '{}'", python_literal(entry.value), entry.key));
}

}  // namespace

void read_space_table(const Node& table, Job& job) {
    table.allow_only({"restrictions", "baseline"});
    if (const Node* restrictions = table.find("restrictions")) job.restrictions = restrictions->expressions();
    if (const Node* baseline = table.find("baseline")) {
        job.baseline = read_configuration(*baseline, job, job.baseline);
        job.baseline_origin = baseline->origin;
    }
}

void read_space(const Node& root, Job& job, const NamedValues& pinned) {
    const Node* constants = root.find("constants");
    const Scope scope = constants != nullptr ? read_constants(*constants, job, pinned) : Scope{};
    if (const Node* parameters = root.find("parameters")) {
        for (const Node& entry : limited_entries(*parameters)) {
            job.parameters.push_back(read_values(entry, job, scope));
        }
    }
    job.passing.assign(job.parameters.size(), Passing::macro);
    if (const Node* space = root.find("space")) read_space_table(*space, job);
}

void read_metrics(const Node& root, Job& job) {
    const Node* table = root.find("metrics");
    if (table == nullptr) return;
    for (const Node& entry : limited_entries(*table)) {
        const std::string& label = entry.key;
        if (is_identifier(label)) check_new_name(entry, job);
        const auto is_control = [](unsigned char letter) { return letter < ' ' || letter == 127; };
        if (label.empty() || label.size() > 100 || label.starts_with(' ') || label.ends_with(' ') ||
            std::ranges::any_of(label, is_control)) {
            entry.fail("a metric's label must be one line of 1 to 100 bytes, with no space at either end");
        }
        job.metrics.emplace_back(entry.key, entry.expression());
    }
}

NamedValues with_derived_constants(const Node& root, const NamedValues& problem, NamedValues changes,
                                   const Origin& origin) {
    const Node* table = root.find("constants");
    if (table == nullptr) return changes;
    Scope scope;
    scope.add(problem).add(changes);
    const auto is_changed = [&](const std::string& name) { return find_value(changes, name) != nullptr; };
    for (const Node& entry : table->entries()) {
        if (!entry.holds<std::string>() || is_changed(entry.key)) continue;
        if (std::ranges::none_of(names_in(entry.expression()), is_changed)) continue;
        const std::vector<Value> values = evaluate_list(entry.expression(), scope);
        if (values.size() != 1) {
            fail_at(origin, fmt::format("with {}, '{}' has {} values: give it one too", to_text(changes),
                                        entry.key, values.size()));
        }
        scope.values[entry.key] = values.front();
        changes.emplace_back(entry.key, values.front());
    }
    return changes;
}

Value as_listed_in(const Parameter& parameter, const Value& value) {
    for (const Value& listed : parameter.values) {
        if (same_value(listed, value)) return listed;
    }
    for (const Value& listed : parameter.values) {
        if (to_text(listed) == to_text(value)) return listed;
    }
    return value;
}

std::vector<Value> without_repeats(const std::vector<Value>& values) {
    std::set<Value> seen;
    std::vector<Value> distinct;
    for (const Value& value : values) {
        if (seen.insert(canonical_value(value)).second) distinct.push_back(value);
    }
    return distinct;
}

void check_new_name(const Node& entry, const Job& job) {
    const std::string& name = entry.key;
    if (!is_identifier(name)) {
        entry.fail(
            fmt::format("'{}' is not a name: use ASCII letters, digits and _, and no digit first", name));
    }
    if (name == "step" || name == "device" || name == "status" || lists_name(measured_quantities(), name)) {
        entry.fail(fmt::format("the name '{}' is taken by tutti; choose another", name));
    }
    const auto is_in = [&](const std::vector<Parameter>& list) {
        return std::ranges::find(list, name, &Parameter::name) != list.end();
    };
    if (is_in(job.constants)) entry.fail(fmt::format("'{}' is already the name of a constant", name));
    if (is_in(job.parameters)) entry.fail(fmt::format("'{}' is already the name of a parameter", name));
}

NamedValues read_configuration(const Node& table, const Job& job, const NamedValues& defaults) {
    // Restructuring adds parameters later, and completes the configuration.
    const bool is_final = !job.restructure.any();
    if (is_final) table.allow_only(names_of(job.parameters));
    NamedValues values;
    for (const Parameter& parameter : job.parameters) {
        if (const Node* entry = table.find(parameter.name)) {
            values.emplace_back(parameter.name, listed_value(*entry, parameter));
        } else if (const Value* value = find_value(defaults, parameter.name)) {
            values.emplace_back(parameter.name, *value);
        } else if (parameter.values.size() == 1) {
            values.emplace_back(parameter.name, parameter.values.front());
        } else {
            table.fail(fmt::format("'{}' gives no value for '{}'", table.key, parameter.name));
        }
    }
    for (const Node& entry : table.entries()) {
        if (find_value(values, entry.key) == nullptr) values.emplace_back(entry.key, entry.scalar());
    }
    return values;
}

}  // namespace tutti::detail
