#include "program/tokens.h"

#include <algorithm>
#include <array>
#include <cctype>

namespace tutti::detail::pp {
namespace {

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

bool is_word_letter(char letter) {
    const auto byte = static_cast<unsigned char>(letter);
    return std::isalnum(byte) != 0 || letter == '_' || letter == '$' || byte >= 0x80;
}

std::size_t word_length(std::string_view text) {
    return std::ranges::find_if_not(text, is_word_letter) - text.begin();
}

std::size_t length_through(std::string_view text, std::string_view closing, std::size_t from) {
    const std::size_t found = text.find(closing, from);
    return found == std::string_view::npos ? text.size() : found + closing.size();
}

std::size_t number_length(std::string_view text) {
    std::size_t end = 1;
    for (; end < text.size(); ++end) {
        const char letter = text[end];
        const bool sign = (letter == '+' || letter == '-') &&
                          std::string_view("eEpP").find(text[end - 1]) != std::string_view::npos;
        const bool separator = letter == '\'' && end + 1 < text.size() && is_word_letter(text[end + 1]);
        if (!is_word_letter(letter) && letter != '.' && !sign && !separator) break;
    }
    return end;
}

/// An unclosed literal takes the rest of its line, as in GCC and Clang.
std::size_t quoted_length(std::string_view text) {
    std::size_t end = 1;
    while (end < text.size() && text[end] != '\n') {
        if (text[end] == text[0]) return end + 1;
        end += text[end] == '\\' && end + 1 < text.size() && text[end + 1] != '\n' ? 2 : 1;
    }
    return end;
}

/// 0 unless the text starts with a raw string, whose prefix has `prefix` letters.
std::size_t raw_string_length(std::string_view text, std::size_t prefix) {
    constexpr std::array<std::string_view, 5> openings{"R\"", "LR\"", "uR\"", "UR\"", "u8R\""};
    if (std::ranges::find(openings, text.substr(0, prefix + 1)) == openings.end()) return 0;
    constexpr std::size_t longest_delimiter = 16;
    const std::string_view head = text.substr(prefix + 1, longest_delimiter + 1);
    const std::size_t open = head.find('(');
    if (open == std::string_view::npos) return 0;
    std::string closing = ")";
    return length_through(text, closing.append(head.substr(0, open)).append("\""), prefix + open + 2);
}

std::size_t punctuator_length(std::string_view text) {
    constexpr std::array<std::string_view, 11> pairs{
        "##", "<<", ">>", "<=", ">=", "==", "!=", "&&", "||", "++", "--"};
    if (text.starts_with("...")) return 3;
    return std::ranges::find(pairs, text.substr(0, 2)) == pairs.end() ? 1 : 2;
}

std::size_t blank_length(std::string_view text) {
    if (text.starts_with("/*")) return length_through(text, "*/", 2);
    if (text.starts_with("//")) return std::min(text.find('\n'), text.size());
    return text[0] == ' ' || text[0] == '\t' || text[0] == '\f' || text[0] == '\v' ? 1 : 0;
}

std::pair<Token::Kind, std::size_t> first_token(std::string_view text) {
    if (is_digit(text[0]) || (text[0] == '.' && text.size() > 1 && is_digit(text[1]))) {
        return {Token::Kind::number, number_length(text)};
    }
    if (text[0] == '"' || text[0] == '\'') return {Token::Kind::string, quoted_length(text)};
    const std::size_t word = word_length(text);
    if (word == 0) return {Token::Kind::other, punctuator_length(text)};
    if (const std::size_t raw = raw_string_length(text, word)) return {Token::Kind::string, raw};
    return {Token::Kind::name, word};
}

}  // namespace

std::string plain_text(std::string_view bytes) {
    if (bytes.starts_with("\xEF\xBB\xBF")) bytes.remove_prefix(3);
    std::string text;
    text.reserve(bytes.size());
    for (std::size_t k = 0; k < bytes.size(); ++k) {
        if (bytes[k] != '\r') {
            text += bytes[k];
        } else if (k + 1 == bytes.size() || bytes[k + 1] != '\n') {
            text += '\n';
        }
    }
    return text;
}

Tokens tokenize(std::string_view text) {
    Tokens tokens;
    bool after_space = false;
    for (std::size_t at = 0; at < text.size();) {
        const std::string_view rest = text.substr(at);
        if (const std::size_t blank = blank_length(rest)) {
            at += blank;
            after_space = true;
            continue;
        }
        const auto [kind, length] = first_token(rest);
        const bool starts_line = tokens.empty() || tokens.back().is("\n");
        tokens.push_back({kind, std::string(rest.substr(0, length)), after_space, starts_line, at});
        at += length;
        after_space = false;
    }
    return tokens;
}

std::string without_string_wrapper(std::string text) {
    if (text.find("R\"") == std::string::npos) return text;
    Tokens tokens = tokenize(text);
    std::erase_if(tokens, [](const Token& token) { return token.is("\n"); });
    const auto opening_size = [](const Token& token) { return token.text.find('(') + 1; };
    const auto is_raw_string = [&](const Token& token) {
        const std::size_t opening = opening_size(token);
        return token.text.starts_with("R\"") && opening > 0 &&
               token.text.ends_with(")" + token.text.substr(2, opening - 3) + '"');
    };
    if (!std::ranges::all_of(tokens, is_raw_string)) return text;
    for (const Token& token : tokens) {
        const std::size_t opening = opening_size(token);
        const std::size_t closing = opening - 1;
        text.replace(token.offset, opening, opening, ' ');
        text.replace(token.offset + token.text.size() - closing, closing, closing, ' ');
    }
    return text;
}

std::string spelling_of(const Tokens& tokens) {
    std::string text;
    for (const Token& token : tokens) {
        if (token.after_space && !text.empty()) text += ' ';
        text += token.text;
    }
    return text;
}

std::vector<std::string> words_in(std::string_view text) {
    std::vector<std::string> words;
    while (!text.empty()) {
        const std::size_t length = word_length(text);
        if (length > 0) words.emplace_back(text.substr(0, length));
        text.remove_prefix(std::max<std::size_t>(length, 1));
    }
    return words;
}

}  // namespace tutti::detail::pp
