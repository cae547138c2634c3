#include <algorithm>

#include "program/macros.h"

namespace tutti::detail::pp {
namespace {

struct CannotExpand {};

/// Expansion is only needed in directives, so it gives up on the dark corners, such as a macro that names
/// itself.
class Expansion {
public:
    explicit Expansion(MacroTable& macros) : macros_(macros) {}

    Tokens of(const Tokens& tokens, int depth) {
        constexpr int deepest_argument = 64;
        if (depth > deepest_argument) throw CannotExpand{};
        Tokens done;
        Tokens ahead(tokens.rbegin(), tokens.rend());
        while (has_more(ahead)) {
            Token token = take(ahead);
            if (token.is("defined")) {
                if (depth > 0) throw CannotExpand{};
                done.push_back(definedness(ahead));
            } else if (!token.is_name() || !replace(token, ahead, depth)) {
                done.push_back(std::move(token));
            }
        }
        return done;
    }

private:
    /// An empty token marks the end of the innermost active macro's text.
    bool has_more(Tokens& ahead) {
        for (; !ahead.empty() && ahead.back().text.empty(); ahead.pop_back()) active_.pop_back();
        return !ahead.empty();
    }

    Token take(Tokens& ahead) {
        if (!has_more(ahead)) throw CannotExpand{};
        spend(1);
        Token token = std::move(ahead.back());
        ahead.pop_back();
        return token;
    }

    void spend(std::size_t work) {
        constexpr std::size_t most_work = 100'000;
        work_ += work;
        if (work_ > most_work) throw CannotExpand{};
    }

    Token definedness(Tokens& ahead) {
        Token name = take(ahead);
        if (name.is("(")) {
            name = take(ahead);
            if (!take(ahead).is(")")) throw CannotExpand{};
        }
        if (!name.is_name()) throw CannotExpand{};
        const MacroState::Kind kind = macros_.consult(name.text).kind;
        if (kind == MacroState::Kind::defined) return {Token::Kind::number, "1"};
        if (kind == MacroState::Kind::undefined) return {Token::Kind::number, "0"};
        return {Token::Kind::name, "__unknown__"};
    }

    bool replace(const Token& name, Tokens& ahead, int depth) {
        const MacroState& state = macros_.consult(name.text);
        if (state.candidates.empty()) return false;
        const Definition* definition = state.known();
        if (definition == nullptr || std::ranges::count(active_, definition) > 0) throw CannotExpand{};
        std::vector<Tokens> arguments;
        if (definition->takes_arguments) {
            if (!has_more(ahead) || !ahead.back().is("(")) return false;
            arguments = take_arguments(*definition, ahead);
        }
        Tokens text = substitute(*definition, arguments, depth);
        if (!text.empty()) text[0].after_space = name.after_space;
        active_.push_back(definition);
        ahead.emplace_back();
        ahead.insert(ahead.end(), text.rbegin(), text.rend());
        return true;
    }

    std::vector<Tokens> take_arguments(const Definition& definition, Tokens& ahead) {
        take(ahead);
        std::vector<Tokens> arguments(1);
        for (int open = 1;;) {
            Token token = take(ahead);
            if (token.is("(")) ++open;
            if (token.is(")") && --open == 0) break;
            const bool takes_rest = definition.variadic && arguments.size() == definition.arguments.size();
            if (token.is(",") && open == 1 && !takes_rest) {
                arguments.emplace_back();
            } else {
                arguments.back().push_back(std::move(token));
            }
        }
        if (definition.arguments.empty() && arguments[0].empty()) arguments.pop_back();
        if (arguments.size() != definition.arguments.size()) throw CannotExpand{};
        return arguments;
    }

    Tokens substitute(const Definition& definition, const std::vector<Tokens>& arguments, int depth) {
        const Tokens& body = definition.body;
        const auto argument_at = [&](std::size_t k) -> const Tokens* {
            if (k >= body.size()) return nullptr;
            const auto found = std::ranges::find(definition.arguments, body[k].text);
            return found == definition.arguments.end() ? nullptr
                                                       : &arguments[found - definition.arguments.begin()];
        };
        Tokens text;
        for (std::size_t k = 0; k < body.size(); ++k) {
            const bool joins_left = body[k].is("##");
            if (joins_left && ++k == body.size()) throw CannotExpand{};
            const bool after_space = body[k].after_space;
            Tokens part{body[k]};
            if (body[k].is("#") && argument_at(k + 1) != nullptr) {
                part = {{Token::Kind::string, '"' + spelling_of(*argument_at(++k)) + '"'}};
            } else if (const Tokens* argument = argument_at(k)) {
                const bool pasted = joins_left || (k + 1 < body.size() && body[k + 1].is("##"));
                if (pasted && argument->empty()) throw CannotExpand{};
                part = pasted ? *argument : of(*argument, depth + 1);
            }
            spend(part.size());
            if (!part.empty()) part[0].after_space = after_space;
            if (joins_left) paste(text, part[0]);
            text.insert(text.end(), part.begin() + (joins_left ? 1 : 0), part.end());
        }
        return text;
    }

    void paste(Tokens& text, const Token& right) {
        if (text.empty()) throw CannotExpand{};
        Token& left = text.back();
        left.text += right.text;
        spend(left.text.size());
        const Tokens joined = tokenize(left.text);
        if (joined.size() != 1) throw CannotExpand{};
        left.kind = joined[0].kind;
    }

    MacroTable& macros_;
    std::vector<const Definition*> active_;
    std::size_t work_ = 0;
};

}  // namespace

std::optional<Tokens> expand_macros(const Tokens& tokens, MacroTable& macros) {
    try {
        return Expansion(macros).of(tokens, 0);
    } catch (const CannotExpand&) {
        return std::nullopt;
    }
}

}  // namespace tutti::detail::pp
