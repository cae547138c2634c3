#include "report/export/c_syntax.h"

#include <fmt/core.h>

#include <array>
#include <cctype>
#include <cmath>
#include <limits>

namespace tutti::detail {
namespace {

/// Keywords of both languages, and macros that compilers and common standard headers define.
constexpr std::string_view reserved_words =
    " alignas alignof and and_eq asm auto bitand bitor bool break case catch char char16_t char32_t char8_t"
    " class co_await co_return co_yield compl concept const const_cast consteval constexpr constinit continue"
    " decltype default delete do double dynamic_cast else enum explicit export extern false float for friend"
    " goto if inline int long mutable namespace new noexcept not not_eq nullptr operator or or_eq private"
    " protected public register reinterpret_cast requires restrict return short signed sizeof static"
    " static_assert static_cast struct switch template this thread_local throw true try typedef typeid"
    " typename typeof typeof_unqual union unsigned using virtual void volatile wchar_t while xor xor_eq"
    " BUFSIZ EOF I INFINITY NAN NDEBUG NULL complex errno linux noreturn stderr stdin stdout unix ";

}  // namespace

std::string c_string(std::string_view text) {
    std::string literal = "\"";
    for (const unsigned char byte : text) {
        if (byte < ' ' || byte > '~') {
            literal += byte == '\n' ? "\\n" : fmt::format("\\{:03o}", byte);
            continue;
        }
        // Two question marks would start a trigraph.
        if (byte == '"' || byte == '\\' || byte == '?') literal += '\\';
        literal += static_cast<char>(byte);
    }
    return literal + '"';
}

std::string c_comment(std::string_view text) {
    std::string comment = "/* ";
    for (const unsigned char byte : text) {
        // These pairs would end the comment, or make a compiler warn of a nested one or of a trigraph.
        const std::string pair{comment.back(), static_cast<char>(byte)};
        if (pair == "*/" || pair == "/*" || pair == "??") comment += ' ';
        comment += byte < ' ' || byte > '~' ? '_' : static_cast<char>(byte);
    }
    return comment + " */";
}

std::string CNames::operator()(std::string_view name) {
    std::string identifier;
    for (const unsigned char byte : name)
        identifier += std::isalnum(byte) != 0 ? static_cast<char>(byte) : '_';
    if (std::isalpha(static_cast<unsigned char>(identifier[0])) == 0) identifier.insert(0, "p");
    if (reserved_words.find(" " + identifier + " ") != std::string_view::npos) identifier += '_';
    std::string unique = identifier;
    for (int number = 2; !taken_.insert(unique).second; ++number)
        unique = fmt::format("{}_{}", identifier, number);
    return unique;
}

CType c_type_of(const Value& value) {
    if (const auto* integer = std::get_if<std::int64_t>(&value)) {
        return std::in_range<std::int32_t>(*integer) ? CType::integer : CType::long_integer;
    }
    if (std::holds_alternative<bool>(value)) return CType::integer;
    return std::isfinite(to_number(value).value_or(NAN)) ? CType::real : CType::text;
}

std::string_view name_of(CType type) {
    constexpr std::array<std::string_view, 4> names{"int", "long long", "double", "const char*"};
    return names.at(static_cast<std::size_t>(type));
}

std::string c_literal(const Value& value, CType type) {
    if (type == CType::text) return c_string(to_text(value));
    if (type == CType::real) return to_text(to_number(value).value_or(0));
    if (const auto* flag = std::get_if<bool>(&value)) return *flag ? "1" : "0";
    if (value == Value(std::numeric_limits<std::int64_t>::min())) return "(-9223372036854775807LL - 1)";
    return to_text(value) + (type == CType::long_integer ? "LL" : "");
}

}  // namespace tutti::detail
