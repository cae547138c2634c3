#include "job/signature.h"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <iterator>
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

std::string text_of(Tokens tokens) { return join({tokens.begin(), tokens.end()}, " "); }

/// Leaves out attributes, and notes what they say.
std::vector<std::string> without_attributes(Tokens tokens, Declaration& declaration) {
    static const std::vector<std::string> aligners{"aligned", "__aligned__", "alignas", "_Alignas",
                                                   "__align__"};
    std::vector<std::string> rest;
    std::size_t skipped_until = 0;
    for (std::size_t k = 0; k < tokens.size(); ++k) {
        if (k + 1 < tokens.size() && tokens[k + 1] == "(") {
            const std::size_t end = closing_bracket(tokens, k + 1, ")");
            const std::string inside = text_of(tokens.subspan(k + 2, end - k - 2));
            const bool aligns = lists_name(aligners, tokens[k]);
            if (aligns) declaration.alignment = inside;
            if (lists_name({"vector_size", "__vector_size__"}, tokens[k])) declaration.vector_bytes = inside;
            if (aligns || tokens[k] == "__attribute__") skipped_until = std::max(skipped_until, end + 1);
        }
        if (k < skipped_until && lists_name({"packed", "__packed__"}, tokens[k])) declaration.alignment = "1";
        if (k >= skipped_until) rest.push_back(tokens[k]);
    }
    return rest;
}

Declaration declaration_of(Tokens all) {
    static const std::vector<std::string> qualifiers{
        "const",    "volatile",  "restrict", "__restrict", "__restrict__",      "RESTRICT", "global",
        "__global", "GLOBAL",    "local",    "__local",    "SHARED_POINTER",    "constant", "__constant",
        "CONSTANT", "__private", "private",  "std",        "__grid_constant__", "cuda",     "thrust"};
    Declaration declaration;
    const std::vector<std::string> kept =
        without_attributes(all.first(std::ranges::find(all, "=") - all.begin()), declaration);
    Tokens tokens = kept;
    const std::size_t bracket = std::ranges::find(tokens, "[") - tokens.begin();
    for (std::size_t k = bracket; k < tokens.size() && tokens[k] == "["; ++k) {
        const std::size_t end = closing_bracket(tokens, k, "]");
        declaration.extents.push_back(text_of(tokens.subspan(k + 1, end - k - 1)));
        k = end;
    }
    tokens = tokens.first(bracket);
    declaration.stars = std::ranges::count(tokens, "*");
    declaration.is_pointer = declaration.stars + declaration.extents.size() > 0;
    declaration.is_simple =
        !has_token(tokens, {"&", "(", "<"}) && declaration.stars + declaration.extents.size() <= 1;
    const std::size_t star = std::ranges::find(tokens, "*") - tokens.begin();
    declaration.is_const = has_token(tokens.first(star), {"const"});
    if (has_token(tokens, {"local", "__local", "SHARED_POINTER"})) declaration.address_space = "local";
    if (has_token(tokens, {"constant", "__constant"})) declaration.address_space = "constant";
    if (has_token(tokens, {"constant", "__constant", "CONSTANT"})) declaration.is_const = true;
    std::vector<std::string> words;
    for (std::size_t k = 0; k < tokens.size(); ++k) {
        if (!is_identifier(tokens[k]) || lists_name(qualifiers, tokens[k])) continue;
        if (k > star) declaration.name = tokens[k];
        if (k < star) words.push_back(tokens[k]);
    }
    if (declaration.stars == 0 && words.size() > 1) {
        declaration.name = words.back();
        words.pop_back();
    }
    declaration.type = join(words, " ");
    return declaration;
}

/// The parts between commas that no bracket encloses.
std::vector<Tokens> split_at_commas(Tokens tokens) {
    std::vector<Tokens> parts;
    int depth = 0;
    std::size_t start = 0;
    for (std::size_t k = 0; k < tokens.size(); ++k) {
        depth += lists_name({"(", "<", "{"}, tokens[k]) ? 1 : lists_name({")", ">", "}"}, tokens[k]) ? -1 : 0;
        if (depth > 0 || tokens[k] != ",") continue;
        parts.push_back(tokens.subspan(start, k - start));
        start = k + 1;
    }
    if (start < tokens.size()) parts.push_back(tokens.subspan(start));
    return parts;
}

std::vector<Declaration> declarations_of(Tokens tokens) {
    std::vector<Declaration> declarations;
    if (tokens.size() == 1 && tokens[0] == "void") return declarations;
    for (const Tokens part : split_at_commas(tokens)) declarations.push_back(declaration_of(part));
    return declarations;
}

/// The names of one statement, such as `float x, *y, z[3]`.
std::vector<Declaration> declared_together(Tokens statement) {
    std::vector<Declaration> declarations;
    for (const Tokens part : split_at_commas(statement)) {
        std::vector<std::string> tokens(part.begin(), part.end());
        if (!declarations.empty()) tokens.insert(tokens.begin(), "type");
        declarations.push_back(declaration_of(tokens));
        declarations.back().type = declarations.front().type;
    }
    return declarations;
}

/// Nothing if it has members that a job cannot describe: bit fields, and unions or structs defined in place.
std::vector<Declaration> members_in(Tokens body) {
    std::vector<Declaration> members;
    std::size_t start = 0;
    for (std::size_t k = 0; k < body.size(); ++k) {
        if (body[k] == ":" && k > 0 && lists_name({"public", "private", "protected"}, body[k - 1]))
            start = k + 1;
        if (body[k] != ";" && body[k] != "{") continue;
        const Tokens statement = body.subspan(start, k - start);
        Declaration attributes;
        const std::vector<std::string> plain = without_attributes(statement, attributes);
        const Tokens head = Tokens(plain).first(
            std::min(std::ranges::find(plain, "="), std::ranges::find(plain, "[")) - plain.begin());
        const bool is_data =
            !has_token(head, {"(", "static", "typedef", "using", "enum", "friend", "operator"});
        if (is_data && (std::ranges::count(head, ":") % 2 == 1 ||
                        (body[k] == "{" && has_token(head, {"struct", "union"}))))
            return {};
        if (is_data) std::ranges::move(declared_together(statement), std::back_inserter(members));
        if (body[k] == "{") k = closing_bracket(body, k, "}");
        start = k + 1;
    }
    return members;
}

/// `head` is all before the body, and `tail` all from there to the semicolon.
void add_struct(Tokens head, Tokens body, Tokens tail, SourceOutline& outline) {
    Declaration attributes;
    const std::vector<std::string> before = without_attributes(head, attributes);
    const std::vector<std::string> after = without_attributes(tail, attributes);
    if (before.empty() || has_token(before, {"(", "template", "=", ":", "union"})) return;
    const bool is_named = !lists_name({"struct", "class", "enum"}, before.back());
    const std::string alias =
        has_token(before, {"typedef"}) && !after.empty() && is_identifier(after[0]) ? after[0] : "";
    if (has_token(before, {"enum"})) {
        for (const std::string& name : {alias, is_named ? before.back() : ""})
            outline.aliases.emplace(name, Declaration{.type = "int"});
        return;
    }
    std::vector<Declaration> members = members_in(body);
    if (members.empty() || !has_token(before, {"struct", "class"})) return;
    for (Declaration& member : members) {
        if (attributes.alignment == "1" || (&member == members.data() && !attributes.alignment.empty()))
            member.alignment = attributes.alignment;
    }
    outline.structs.emplace(alias.empty() ? before.back() : alias, std::move(members));
    if (!alias.empty() && is_named && alias != before.back())
        outline.aliases.emplace(before.back(), Declaration{.type = alias});
}

void add_aliases(Tokens statement, SourceOutline& outline) {
    if (statement.size() > 3 && statement[0] == "using" && statement[2] == "=") {
        std::vector<std::string> tokens(statement.begin() + 3, statement.end());
        tokens.push_back(statement[1]);
        outline.aliases.emplace(statement[1], declaration_of(tokens));
    }
    if (statement.empty() || statement[0] != "typedef") return;
    for (const Declaration& alias : declared_together(statement.subspan(1)))
        outline.aliases.emplace(alias.name, alias);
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
    signature.is_static = !signature.is_kernel && has_token(head, {"static"});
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

SourceOutline definitions_in(Tokens code) {
    SourceOutline outline;
    std::size_t start = 0;
    for (std::size_t k = 0; k < code.size(); ++k) {
        if (code[k] != ";" && code[k] != "{" && code[k] != "}") continue;
        const Tokens head = code.subspan(start, k - start);
        const bool opens_scope = has_token(head, {"namespace"}) || (!head.empty() && head.back() == "\"C\"");
        if (code[k] == ";") add_aliases(head, outline);
        if (code[k] == "{" && !opens_scope) {
            const std::size_t end = closing_bracket(code, k, "}");
            const Tokens after = code.subspan(std::min(end + 1, code.size()));
            Declaration attributes;
            if (has_token(without_attributes(head, attributes), {"("})) {
                add_function(head, code.subspan(k, end - k), outline.functions);
            } else {
                add_struct(head, code.subspan(k + 1, end - k - 1),
                           after.first(std::ranges::find(after, ";") - after.begin()), outline);
            }
            k = end;
        }
        start = k + 1;
    }
    return outline;
}

}  // namespace

SourceOutline outline_source(std::string_view source) {
    const SplitSource split = split_source(source);
    SourceOutline outline = definitions_in(split.code);
    std::string guarded;
    for (const auto& words : split.directives) {
        if (lists_name(words, "\"tutti_prelude.h\"") || lists_name(words, "tutti_prelude"))
            outline.uses_prelude = true;
        if (words.size() == 3 && words[1] == "include" && words[2].size() > 2 && words[2].starts_with('"'))
            outline.includes.push_back(words[2].substr(1, words[2].size() - 2));
        if (words.size() > 3 && words[1] == "define") {
            outline.macros.emplace(words[2], text_of(Tokens(words).subspan(3)));
            if (words[2] == guarded) outline.overridable.push_back(guarded);
        }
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
