#include "program/scanned_file.h"

#include <strings.h>

#include <algorithm>
#include <array>
#include <span>

#include "core/hash.h"

namespace tutti::detail::pp {
namespace {

/// The text with its line continuations removed, and the way back to offsets in the original.
class JoinedLines {
public:
    explicit JoinedLines(std::string_view original) {
        for (std::size_t k = 0; k < original.size(); ++k) {
            const std::size_t end = original[k] == '\\' ? original.find_first_not_of(" \t", k + 1) : k;
            if (end > k && end < original.size() && original[end] == '\n') {
                k = end;
                jumps_.emplace_back(text.size(), k + 1 - text.size());
            } else {
                text += original[k];
            }
        }
    }

    std::size_t original_offset(std::size_t offset) const {
        const auto after = std::ranges::upper_bound(jumps_, offset, {}, &Jump::first);
        return offset + (after == jumps_.begin() ? 0 : std::prev(after)->second);
    }

    std::string text;

private:
    using Jump = std::pair<std::size_t, std::size_t>;
    std::vector<Jump> jumps_;
};

/// Lines such as Fortran's do not follow C's rules for quotes and comments, so only their words are kept.
Tokens tokenize_loosely(std::string_view text) {
    Tokens tokens;
    for (std::size_t at = 0; at < text.size();) {
        const std::string_view line = text.substr(at, text.find('\n', at) - at);
        Tokens found = tokenize(line);
        const bool includes = found.size() > 1 && ::strcasecmp(found[0].text.c_str(), "include") == 0 &&
                              found[1].kind == Token::Kind::string;
        if (includes) {
            found = tokenize("#include \"" + found[1].text.substr(1, found[1].text.size() - 2) + "\"");
        } else if (!line.starts_with('#')) {
            found.clear();
            for (std::string& word : words_in(line)) found.push_back({Token::Kind::name, std::move(word)});
        }
        found.push_back({Token::Kind::other, "\n", false, false, line.size()});
        for (Token& token : found) {
            token.offset += at;
            tokens.push_back(std::move(token));
        }
        at += line.size() + 1;
    }
    return tokens;
}

void collect_words(std::span<const Token> tokens, Piece& piece, WordSet& words) {
    for (const Token& token : tokens) {
        if (token.is_name()) piece.names.push_back(token.text);
        if (token.is_name() || token.kind == Token::Kind::number) words.insert(token.text);
    }
}

Piece directive_piece(std::span<const Token> line, WordSet& words) {
    Piece piece;
    piece.directive = line[1].text;
    piece.tokens.assign(line.begin() + 2, line.end());
    collect_words(piece.tokens, piece, words);
    if (piece.directive == "define") piece.definition = parse_definition(piece.tokens);
    return piece;
}

bool is_understood(const Piece& piece) {
    constexpr std::array<std::string_view, 14> known{"",       "define", "undef",   "if",    "ifdef",
                                                     "ifndef", "elif",   "else",    "endif", "include",
                                                     "pragma", "error",  "warning", "line"};
    if (piece.directive == "define") return piece.definition.has_value();
    return std::ranges::find(known, piece.directive) != known.end();
}

/// Digraphs and trigraphs can spell directives, and push_macro can bring a definition back.
bool hides_directives(std::string_view text) {
    constexpr std::array<std::string_view, 5> signs{"%:", "?\?=", "?\?/", "?\?'", "push_macro"};
    return std::ranges::any_of(signs, [&](auto sign) { return text.find(sign) != std::string_view::npos; });
}

std::string guard_of(const std::vector<Piece>& pieces) {
    if (pieces.size() < 3 || pieces[0].directive != "ifndef" || pieces[0].tokens.size() != 1 ||
        pieces[1].directive != "define" || spelling_of(pieces[1].tokens) != pieces[0].tokens[0].text) {
        return "";
    }
    int depth = 0;
    for (const Piece& piece : pieces) {
        if (piece.directive.starts_with("if")) ++depth;
        if (depth == 1 && piece.directive.starts_with("el")) return "";
        if (piece.directive == "endif" && --depth == 0) {
            return &piece == &pieces.back() ? pieces[0].tokens[0].text : "";
        }
    }
    return "";
}

}  // namespace

std::optional<Definition> parse_definition(const Tokens& tokens) {
    if (tokens.empty() || !tokens[0].is_name()) return std::nullopt;
    Definition definition;
    auto next = tokens.begin() + 1;
    definition.takes_arguments = next != tokens.end() && next->is("(") && !next->after_space;
    if (definition.takes_arguments) {
        for (++next; next != tokens.end() && !next->is(")"); ++next) {
            if (next->is_name()) definition.arguments.push_back(next->text);
            if (!next->is("...")) continue;
            definition.variadic = true;
            if (!std::prev(next)->is_name()) definition.arguments.emplace_back("__VA_ARGS__");
        }
        if (next == tokens.end()) return std::nullopt;
        ++next;
    }
    definition.body.assign(next, tokens.end());
    return definition;
}

ScannedFile::ScannedFile(std::string file_path, std::string_view bytes, bool is_c_like)
    : path(std::move(file_path)), text(plain_text(bytes)) {
    if (!text.ends_with('\n')) text += '\n';
    if (!JoinedLines(std::string_view(text).substr(text.rfind('\n', text.size() - 2) + 1))
             .text.ends_with('\n')) {
        text += '\n';
    }
    hash = hash_of(text);
    const JoinedLines joined(text);
    const Tokens tokens = is_c_like ? tokenize(joined.text) : tokenize_loosely(joined.text);
    std::size_t counted = 0;
    std::size_t line_number = 1;
    for (auto first = tokens.begin(); first != tokens.end();) {
        const auto last =
            std::find_if(first, tokens.end(), [](const Token& token) { return token.is("\n"); });
        const std::span<const Token> line(first, last);
        if (line.size() > 1 && line[0].is("#") && line[0].starts_line) {
            Piece& piece = pieces.emplace_back(directive_piece(line, words));
            piece.begin = joined.original_offset(line[0].offset);
            piece.end = last == tokens.end() ? text.size() : joined.original_offset(last->offset) + 1;
            line_number += std::count(text.data() + counted, text.data() + piece.end, '\n');
            counted = piece.end;
            piece.next_line = line_number;
            once = once || (piece.directive == "pragma" && spelling_of(piece.tokens) == "once");
        } else if (!line.empty()) {
            if (pieces.empty() || !pieces.back().directive.empty()) pieces.emplace_back();
            collect_words(line, pieces.back(), words);
        }
        first = last == tokens.end() ? last : last + 1;
    }
    for (Piece& piece : pieces) {
        std::ranges::sort(piece.names);
        piece.names.erase(std::unique(piece.names.begin(), piece.names.end()), piece.names.end());
    }
    guard = guard_of(pieces);
    opaque = hides_directives(joined.text) || !std::ranges::all_of(pieces, is_understood) ||
             (!is_c_like && text.find("/*") != std::string::npos);
}

}  // namespace tutti::detail::pp
