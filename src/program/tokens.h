#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace tutti::detail::pp {

/// A preprocessing token of C, C++, CUDA or OpenCL.
struct Token {
    enum class Kind : std::uint8_t { name, number, string, other };
    Kind kind = Kind::other;
    std::string text;
    bool after_space = false;
    bool starts_line = false;
    std::size_t offset = 0;

    bool is(std::string_view spelling) const { return text == spelling; }
    bool is_name() const { return kind == Kind::name; }
};
using Tokens = std::vector<Token>;

/// Without a byte-order mark, and with LF line ends.
std::string plain_text(std::string_view bytes);

/// Drops comments, and gives each line end as a token. The text has no line continuations.
Tokens tokenize(std::string_view text);

/// A kernel file that is nothing but raw string literals, for a host program to include, without their
/// delimiters. Any other text stays as it is.
std::string without_string_wrapper(std::string text);

/// The tokens as text, with one space where there was any.
std::string spelling_of(const Tokens& tokens);

/// Every run of letters, digits and underscores, in strings and comments too.
std::vector<std::string> words_in(std::string_view text);

}  // namespace tutti::detail::pp
