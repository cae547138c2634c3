#include "strategies/common/options.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "core/error.h"

namespace tutti::detail {
namespace {

std::optional<double> number_between(const Value& value, double least, double most) {
    const std::optional<double> number = to_number(value);
    if (!number || std::holds_alternative<bool>(value)) return std::nullopt;
    return *number >= least && *number <= most ? number : std::nullopt;
}

std::string comma_list(const std::vector<std::string>& words) {
    std::string list;
    for (const std::string& word : words) list += (list.empty() ? "" : ", ") + word;
    return list;
}

}  // namespace

double StrategyOptions::number(const std::string& name, double fallback, double least, double most) {
    const Value* value = given(name);
    if (value == nullptr) return fallback;
    const std::optional<double> number = number_between(*value, least, most);
    if (!number) expected(name, fmt::format("a number from {} to {}", least, most));
    return *number;
}

std::size_t StrategyOptions::count(const std::string& name, std::size_t fallback, std::size_t least,
                                   std::size_t most) {
    const Value* value = given(name);
    if (value == nullptr) return fallback;
    const auto number = number_between(*value, static_cast<double>(least), static_cast<double>(most));
    if (!number || *number != std::floor(*number)) {
        expected(name, fmt::format("a whole number from {} to {}", least, most));
    }
    return static_cast<std::size_t>(*number);
}

bool StrategyOptions::flag(const std::string& name, bool fallback) {
    const Value* value = given(name);
    if (value == nullptr) return fallback;
    if (!std::holds_alternative<bool>(*value)) expected(name, "true or false");
    return std::get<bool>(*value);
}

std::string StrategyOptions::text(const std::string& name, const std::string& fallback) {
    const Value* value = given(name);
    if (value == nullptr) return fallback;
    if (!std::holds_alternative<std::string>(*value)) expected(name, "a string");
    return std::get<std::string>(*value);
}

std::string StrategyOptions::choice(const std::string& name, const std::vector<std::string>& choices) {
    const Value* value = given(name);
    if (value == nullptr) return choices.front();
    const auto chosen = std::ranges::find(choices, to_text(*value));
    if (chosen == choices.end()) expected(name, "one of " + comma_list(choices));
    return *chosen;
}

void StrategyOptions::allow_any() {
    for (const auto& [name, value] : setup_.options) known_.push_back(name);
}

void StrategyOptions::reject(const std::string& name, const std::string& cause) const {
    fail_at(setup_.origin, fmt::format("option '{}' of strategy '{}' {}", name, setup_.name, cause));
}

void StrategyOptions::reject_unknown() const {
    for (const auto& [name, value] : setup_.options) {
        if (std::ranges::find(known_, name) != known_.end()) continue;
        const std::string known = known_.empty() ? "none" : comma_list(known_);
        fail_at(setup_.origin, fmt::format("strategy '{}' has no option '{}' (it takes {}){}", setup_.name,
                                           name, known, suggest(name, known_)));
    }
}

const Value* StrategyOptions::given(const std::string& name) {
    known_.push_back(name);
    return find_value(setup_.options, name);
}

void StrategyOptions::expected(const std::string& name, const std::string& kind) const {
    reject(name, fmt::format("takes {}, not '{}'", kind, to_text(*find_value(setup_.options, name))));
}

}  // namespace tutti::detail
