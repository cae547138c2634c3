#include "job/signature.h"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <span>

#include "job/sections.h"

namespace tutti::detail {
namespace {

using Tokens = std::span<const std::string>;

/// The length of the word, comment, literal or single character at the start.
std::size_t token_length(std::string_view text) {
    if (text.starts_with("//")) return std::min(text.find('\n'), text.size());
    if (text.starts_with("/*")) return std::min(text.find("*/", 2), text.size() - 2) + 2;
    std::size_t end = 1;
    if (text[0] == '"' || text[0] == '\'') {
        while (end < text.size() && text[end] != text[0] && text[end] != '\n')
            end += text[end] == '\\' ? 2 : 1;
        return std::min(end + 1, text.size());
    }
    const auto is_word = [](unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_'; };
    while (is_word(text[0]) && end < text.size() && is_word(text[end])) ++end;
    return end;
}

struct SplitSource {
    std::vector<std::string> code;
    std::vector<std::vector<std::string>> directives;
};

SplitSource split_source(std::string_view text) {
    SplitSource split;
    bool in_directive = false;
    bool continued = false;
    while (!text.empty()) {
        const std::string_view token = text.substr(0, token_length(text));
        text.remove_prefix(token.size());
        if (token == "\n") in_directive = in_directive && continued;
        if (token != "\r") continued = token == "\\";
        if (static_cast<unsigned char>(token[0]) > 126 || token[0] <= ' ') continue;
        if (token.starts_with("//") || token.starts_with("/*")) continue;
        if (token == "#" && !std::exchange(in_directive, true)) split.directives.emplace_back();
        (in_directive ? split.directives.back() : split.code).emplace_back(token);
    }
    return split;
}

bool has_token(Tokens tokens, const std::vector<std::string>& wanted) {
    return std::ranges::find_first_of(tokens, wanted) != tokens.end();
}

/// The position of the bracket that closes the one at `start`, or the end.
std::size_t closing_bracket(Tokens tokens, std::size_t start, std::string_view close) {
    int depth = 0;
    for (std::size_t k = start; k < tokens.size(); ++k) {
        if (tokens[k] == tokens[start]) ++depth;
        if (tokens[k] == close && --depth == 0) return k;
    }
    return tokens.size();
}

Declaration declaration_of(Tokens tokens) {
    static const std::vector<std::string> qualifiers{
        "const",    "volatile",  "restrict", "__restrict", "__restrict__",     "RESTRICT", "global",
        "__global", "GLOBAL",    "local",    "__local",    "SHARED_POINTER",   "constant", "__constant",
        "CONSTANT", "__private", "private",  "std",        "__grid_constant__"};
    tokens = tokens.first(std::ranges::find(tokens, "=") - tokens.begin());
    Declaration declaration{.is_pointer = has_token(tokens, {"*", "["})};
    declaration.is_simple = !has_token(tokens, {"&", "(", "<"}) &&
                            std::ranges::count(tokens, "*") + std::ranges::count(tokens, "[") <= 1;
    tokens = tokens.first(std::ranges::find(tokens, "[") - tokens.begin());
    declaration.is_const =
        has_token(tokens.first(std::ranges::find(tokens, "*") - tokens.begin()), {"const"});
    if (has_token(tokens, {"local", "__local", "SHARED_POINTER"})) declaration.address_space = "local";
    if (has_token(tokens, {"constant", "__constant"})) declaration.address_space = "constant";
    if (has_token(tokens, {"constant", "__constant", "CONSTANT"})) declaration.is_const = true;
    std::vector<std::string> words;
    for (const std::string& token : tokens) {
        if (is_identifier(token) && !lists_name(qualifiers, token)) words.push_back(token);
    }
    if (words.size() > 1) {
        declaration.name = words.back();
        words.pop_back();
    }
    declaration.type = join(words, " ");
    return declaration;
}

std::vector<Declaration> declarations_of(Tokens tokens) {
    std::vector<Declaration> declarations;
    while (!tokens.empty() && !(tokens.size() == 1 && tokens[0] == "void")) {
        const std::size_t length = std::ranges::find(tokens, ",") - tokens.begin();
        declarations.push_back(declaration_of(tokens.first(length)));
        tokens = tokens.subspan(std::min(length + 1, tokens.size()));
    }
    return declarations;
}

std::size_t axes_read_in(Tokens body) {
    std::size_t axes = 1;
    for (std::size_t k = 0; k + 2 < body.size(); ++k) {
        const std::string& word = body[k];
        std::string axis;
        if (lists_name({"threadIdx", "blockIdx", "get_global_id", "get_local_id", "get_group_id"}, word))
            axis = body[k + 2];
        if (word.size() > 5 && word.substr(word.size() - 5, 4) == "_ID_") axis = word.back();
        if (lists_name({"y", "Y", "1"}, axis)) axes = std::max<std::size_t>(axes, 2);
        if (lists_name({"z", "Z", "2"}, axis)) axes = 3;
    }
    return axes;
}

/// `head` is all from the previous declaration up to the body.
void add_function(Tokens head, Tokens body, std::vector<Signature>& functions) {
    Signature signature{.is_kernel = has_token(head, {"__global__", "__kernel", "kernel", "KERNEL"})};
    if (!signature.is_kernel && has_token(head, {"static"})) return;
    if (head.size() > 2 && head[0] == "template") {
        const std::size_t end = closing_bracket(head, 1, ">");
        signature.template_parameters = declarations_of(head.subspan(2, std::max<std::size_t>(end, 2) - 2));
    }
    for (std::size_t k = 1; k < head.size(); ++k) {
        if (head[k] != "(") continue;
        const std::size_t end = closing_bracket(head, k, ")");
        if (!lists_name({"__attribute__", "__launch_bounds__", "LAUNCH_BOUNDS", "noexcept"}, head[k - 1])) {
            signature.name = head[k - 1];
            signature.parameters = declarations_of(head.subspan(k + 1, end - k - 1));
        }
        k = end;
    }
    signature.axes = axes_read_in(body);
    if (is_identifier(signature.name)) functions.push_back(signature);
}

std::vector<Signature> functions_in(Tokens code) {
    std::vector<Signature> functions;
    std::size_t start = 0;
    for (std::size_t k = 0; k < code.size(); ++k) {
        if (code[k] != ";" && code[k] != "{" && code[k] != "}") continue;
        const Tokens head = code.subspan(start, k - start);
        const bool opens_scope = has_token(head, {"namespace"}) || (!head.empty() && head.back() == "\"C\"");
        if (code[k] == "{" && !opens_scope) {
            const std::size_t end = closing_bracket(code, k, "}");
            add_function(head, code.subspan(k, end - k), functions);
            k = end;
        }
        start = k + 1;
    }
    return functions;
}

}  // namespace

SourceOutline outline_source(std::string_view source) {
    const SplitSource split = split_source(source);
    SourceOutline outline{.functions = functions_in(split.code)};
    std::string guarded;
    for (const auto& words : split.directives) {
        if (lists_name(words, "\"tutti_prelude.h\"") || lists_name(words, "tutti_prelude"))
            outline.uses_prelude = true;
        if (words.size() == 4 && words[1] == "define" && words[2] == guarded) {
            std::int64_t number = 0;
            const char* end = words[3].data() + words[3].size();
            if (std::from_chars(words[3].data(), end, number).ptr == end)
                set_value(outline.defaults, guarded, number);
        }
        guarded = words.size() == 3 && words[1] == "ifndef" ? words[2] : "";
    }
    return outline;
}

}  // namespace tutti::detail
