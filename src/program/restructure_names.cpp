#include "program/restructure_names.h"

#include <algorithm>

namespace tutti::detail::pp {

CodeTokens::CodeTokens(const ScannedFile& file) {
    std::string code = file.text;
    for (const Piece& piece : file.pieces) {
        if (!piece.directive.empty()) std::fill(code.data() + piece.begin, code.data() + piece.end, ' ');
    }
    all = tokenize(code);
    std::erase_if(all, [](const Token& token) { return token.is("\n") || token.is("\\"); });
    closer.resize(all.size());
    std::vector<std::size_t> open;
    for (std::size_t k = 0; k < all.size(); ++k) {
        if (is(k, "(") || is(k, "[") || is(k, "{")) open.push_back(k);
        if ((is(k, ")") || is(k, "]") || is(k, "}")) && !open.empty()) {
            closer[open.back()] = k;
            open.pop_back();
        }
    }
}

std::optional<std::size_t> CodeTokens::body_of(std::size_t k) const {
    const bool is_statement = is(k, "if") || is(k, "for") || is(k, "while") || is(k, "switch");
    if (is_statement || !all[k].is_name() || !is(k + 1, "(") || closer[k + 1] == 0) return std::nullopt;
    std::size_t brace = closer[k + 1] + 1;
    while (is(brace, "const") || is(brace, "noexcept")) ++brace;
    if (!is(brace, "{") || closer[brace] == 0) return std::nullopt;
    return brace;
}

NameGraph::NameGraph(const Library& library, std::string_view kernel) {
    add(library.prelude, kernel);
    for (const auto& entry : library.files) add(entry.second, kernel);
}

void NameGraph::add(const ScannedFile& file, std::string_view kernel) {
    for (const Piece& piece : file.pieces) {
        if (piece.definition) uses_[piece.tokens[0].text].insert(piece.names.begin(), piece.names.end());
    }
    const CodeTokens code(file);
    for (std::size_t k = 0; k < code.all.size(); ++k) {
        const auto body = code.body_of(k);
        if (!body) continue;
        const std::string& name = code.all[k].text;
        k = code.closer[*body];
        if (name == kernel) continue;
        functions_.insert(name);
        for (const Token& token : code.between(*body, k)) {
            if (token.is_name()) uses_[name].insert(token.text);
        }
    }
}

NameSet NameGraph::closure(std::vector<std::string> open) const {
    NameSet reached(open.begin(), open.end());
    open.assign(reached.begin(), reached.end());
    while (!open.empty()) {
        const auto found = uses_.find(open.back());
        open.pop_back();
        if (found == uses_.end()) continue;
        for (const std::string& name : found->second) {
            if (reached.insert(name).second) open.push_back(name);
        }
    }
    return reached;
}

NameSet NameGraph::reached_from(std::span<const Token> tokens) const {
    std::vector<std::string> names;
    for (const Token& token : tokens) {
        if (token.is_name()) names.push_back(token.text);
    }
    return closure(std::move(names));
}

NameSet NameGraph::reached_in_functions(std::span<const Token> tokens) const {
    std::vector<std::string> called;
    std::ranges::set_intersection(reached_from(tokens), functions_, std::back_inserter(called));
    return closure(std::move(called));
}

std::string first_among(const NameSet& names, std::initializer_list<std::string_view> wanted) {
    for (std::string_view name : wanted) {
        const bool is_prefix = name.ends_with('*');
        name.remove_suffix(is_prefix ? 1 : 0);
        const auto found = names.lower_bound(name);
        if (found != names.end() && (is_prefix ? found->starts_with(name) : *found == name)) return *found;
    }
    return "";
}

}  // namespace tutti::detail::pp
