#include "program/settings.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>

namespace tutti::detail {
namespace {

std::string float_literal(double value, Language language) {
    if (std::isnan(value)) return "(0.0 / 0.0)";
    if (std::isinf(value)) return value > 0 ? "(1.0 / 0.0)" : "(-1.0 / 0.0)";
    std::string text = to_text(value);
    const std::string letter(1, traits_of(language).syntax.double_exponent);
    if (letter == "e") return text;
    const std::size_t exponent = text.find('e');
    return exponent == std::string::npos ? text + letter + "0" : text.replace(exponent, 1, letter);
}

std::string literal_of(const Value& value, Language language) {
    if (const auto* flag = std::get_if<bool>(&value)) return *flag ? "1" : "0";
    if (const auto* real = std::get_if<double>(&value)) return float_literal(*real, language);
    if (value == Value(std::numeric_limits<std::int64_t>::min())) return "(-9223372036854775807 - 1)";
    std::string text = to_text(value);
    std::ranges::replace_if(
        text, [](char letter) { return letter == '\n' || letter == '\r' || letter == '\0'; }, ' ');
    return text;
}

bool fits_an_int(const Value& value) {
    const auto* integer = std::get_if<std::int64_t>(&value);
    return std::holds_alternative<bool>(value) ||
           (integer != nullptr && *integer == static_cast<int>(*integer));
}

}  // namespace

pp::Setting setting_of(const std::string& name, const Value& value, Passing passing, Language language) {
    return {name, literal_of(value, language),
            passing == Passing::macro || traits_of(language).syntax.constant.empty()};
}

bool escapes_its_line(const pp::Setting& setting) {
    const std::string_view value = setting.value;
    const std::string_view trimmed = value.substr(0, value.find_last_not_of(" \t\f\v") + 1);
    if (trimmed.ends_with('\\') || value.find("?\?/") != std::string_view::npos) return true;
    const pp::Tokens tokens = pp::tokenize(setting.value + "\n");
    return tokens.empty() || !tokens.back().is("\n");
}

std::string declaration_of(const pp::Setting& setting, const Value& value, Language language) {
    const auto& [name, text, is_macro] = setting;
    if (is_macro) return fmt::format("#define {} {}\n", name, text);
    const SourceSyntax& syntax = traits_of(language).syntax;
    const bool is_int = !syntax.int_constant.empty() && fits_an_int(value);
    return fmt::format(fmt::runtime(is_int ? syntax.int_constant : syntax.constant), name, text) + "\n";
}

}  // namespace tutti::detail
