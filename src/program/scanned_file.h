#pragma once

#include <functional>
#include <optional>
#include <string>
#include <unordered_set>
#include <vector>

#include "program/tokens.h"

namespace tutti::detail::pp {

struct WordHash : std::hash<std::string_view> {
    using is_transparent = void;
};
using WordSet = std::unordered_set<std::string, WordHash, std::equal_to<>>;

struct Definition {
    bool takes_arguments = false;
    bool variadic = false;
    std::vector<std::string> arguments;
    Tokens body;
    int parameter = -1;  ///< Which tunable parameter's value this is, if any.
};

/// `tokens` are those after `#define`. Nothing if they are malformed.
std::optional<Definition> parse_definition(const Tokens& tokens);

/// One directive, or all the text between two.
struct Piece {
    std::string directive;           ///< "define", "if", ...; empty for text.
    Tokens tokens;                   ///< Those after the directive's name.
    std::vector<std::string> names;  ///< Each name in it, once.
    std::optional<Definition> definition;
    std::size_t begin = 0;  ///< Its bytes in the file, with the line end.
    std::size_t end = 0;
    std::size_t next_line = 0;
};

/// A source file, cut up once so that each configuration only has to follow its directives.
struct ScannedFile {
    ScannedFile(std::string file_path, std::string_view bytes, bool is_c_like);

    std::string path;
    std::string text;
    std::string hash;
    std::vector<Piece> pieces;
    WordSet words;        ///< Its names and numbers.
    std::string guard;    ///< The macro of an include guard around all of it.
    bool once = false;    ///< It has #pragma once.
    bool opaque = false;  ///< It uses something that the analysis does not follow, such as push_macro.
};

}  // namespace tutti::detail::pp
