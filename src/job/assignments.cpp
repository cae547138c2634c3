#include "job/assignments.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>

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

NamedValues assigned_parameters(const Job& job, const NamedValues& assignments, std::string_view given_to) {
    NamedValues rest;
    for (const auto& [name, value] : assignments) {
        if (lists_name(names_of(job.constants), name)) continue;
        const auto parameter = std::ranges::find(job.parameters, name, &Parameter::name);
        if (parameter != job.parameters.end()) {
            rest.emplace_back(name, as_listed_in(*parameter, value));
        } else {
            std::vector<std::string> known;
            for (const auto* list : {&job.constants, &job.parameters}) {
                for (const Parameter& entry : *list) known.push_back(entry.name);
            }
            throw InputError(fmt::format("{}: {} has no constant or parameter '{}'{}", given_to, job.path,
                                         name, suggest(name, known)));
        }
    }
    return rest;
}

}  // namespace tutti::detail
