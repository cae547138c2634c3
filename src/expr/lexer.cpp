#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "expr/arithmetic.h"
#include "expr/syntax.h"

namespace tutti::detail::expr {
namespace {

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_'; }
char char_at(std::string_view text, std::size_t k) { return k < text.size() ? text[k] : '\0'; }
char lower(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c; }

Token word_token(std::string_view text) {
    std::size_t n = 1;
    while (is_letter(char_at(text, n)) || is_digit(char_at(text, n)) ||
           (char_at(text, n) == '.' && is_letter(char_at(text, n + 1)))) {
        ++n;
    }
    const std::string_view word = text.substr(0, n);
    if (word == "True" || word == "true") return {Token::Type::literal, word, from_truth(true)};
    if (word == "False" || word == "false") return {Token::Type::literal, word, from_truth(false)};
    return {Token::Type::word, word};
}

int base_of(std::string_view number) {
    const char mark = number[0] == '0' ? lower(char_at(number, 1)) : '\0';
    return mark == 'x' ? 16 : mark == 'o' ? 8 : mark == 'b' ? 2 : 10;
}

Token number_token(std::string_view text) {
    const int base = base_of(text);
    std::size_t n = 1;
    for (;; ++n) {
        const char c = char_at(text, n);
        const bool exponent_sign = base == 10 && (c == '+' || c == '-') && lower(text[n - 1]) == 'e';
        if (!is_digit(c) && !is_letter(c) && c != '.' && !exponent_sign) break;
    }
    const std::string_view word = text.substr(0, n);
    if (base != 10) return {Token::Type::literal, word, from_integer(parse_integer(word.substr(2), base))};
    if (word.find_first_of(".eE") != std::string_view::npos) {
        return {Token::Type::literal, word, from_real(parse_real(word))};
    }
    const Wide value = parse_integer(word, base);
    if (word[0] == '0' && value != 0) throw Fault(fmt::format("'{}' has a leading zero", word));
    return {Token::Type::literal, word, from_integer(value)};
}

char unescape(char c) {
    const std::size_t known = std::string_view("nrt\\'\"").find(c);
    if (known == std::string_view::npos) throw Fault("a string has an unknown escape");
    return std::string_view("\n\r\t\\'\"")[known];
}

Token string_token(std::string_view text) {
    std::string content;
    for (std::size_t n = 1; n < text.size(); ++n) {
        if (text[n] == text[0]) return {Token::Type::literal, text.substr(0, n + 1), from_text(content)};
        content += text[n] == '\\' ? unescape(char_at(text, ++n)) : text[n];
    }
    throw Fault("a string is not closed");
}

Token symbol_token(std::string_view text) {
    constexpr std::array<std::string_view, 8> pairs{"**", "//", "<<", ">>", "<=", ">=", "==", "!="};
    const std::string_view pair = text.substr(0, 2);
    if (std::ranges::find(pairs, pair) != pairs.end()) return {Token::Type::symbol, pair};
    if (pair == "&&") throw Fault("write 'and' for '&&'");
    if (pair == "||") throw Fault("write 'or' for '||'");
    if (text[0] == '!') throw Fault("write 'not' for '!'");
    if (text[0] == '?') throw Fault("write 'a if c else b' for 'c ? a : b'");
    if (text[0] == '=') throw Fault("write '==' to compare; there are no assignments or keyword arguments");
    if (text[0] < ' ' || text[0] > '~') {
        throw Fault("it has a character outside ASCII, such as a curly quote, or a control character");
    }
    return {Token::Type::symbol, text.substr(0, 1)};
}

Token next_token(std::string_view text) {
    if (is_letter(text[0])) return word_token(text);
    if (is_digit(text[0]) || (text[0] == '.' && is_digit(char_at(text, 1)))) return number_token(text);
    if (text[0] == '\'' || text[0] == '"') return string_token(text);
    return symbol_token(text);
}

}  // namespace

std::vector<Token> tokenize(std::string_view text) {
    if (text.size() > max_text_length) {
        throw Fault(fmt::format("it is longer than the limit of {} characters", max_text_length));
    }
    std::vector<Token> tokens;
    tokens.reserve(text.size() / 4 + 2);
    for (;;) {
        const std::size_t start = text.find_first_not_of(" \t\r\n");
        if (start == std::string_view::npos) break;
        tokens.push_back(next_token(text.substr(start)));
        text.remove_prefix(start + tokens.back().text.size());
    }
    tokens.emplace_back();
    return tokens;
}

}  // namespace tutti::detail::expr
