#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <optional>

#include "expr/functions.h"
#include "expr/syntax.h"

namespace tutti::detail::expr {
namespace {

struct Infix {
    std::string_view symbol;
    Op op;
    int precedence;
};
constexpr std::array<Infix, 11> infixes{{{"|", Op::bit_or, 1},
                                         {"^", Op::bit_xor, 2},
                                         {"&", Op::bit_and, 3},
                                         {"<<", Op::shift_left, 4},
                                         {">>", Op::shift_right, 4},
                                         {"+", Op::add, 5},
                                         {"-", Op::subtract, 5},
                                         {"*", Op::multiply, 6},
                                         {"/", Op::divide, 6},
                                         {"//", Op::floor_divide, 6},
                                         {"%", Op::modulo, 6}}};
/// In the order of Relation.
constexpr std::array<std::string_view, 7> relation_symbols{"<", "<=", ">", ">=", "==", "!=", "in"};
constexpr std::array<std::string_view, 9> keywords{"and",  "or",  "not", "in",    "if",
                                                   "else", "for", "is",  "lambda"};

constexpr std::array<std::string_view, 4> formula_folds{"prod", "math.prod", "argmin", "argmax"};

void check_depth(std::size_t depth) {
    if (depth > max_depth) throw Fault(fmt::format("it is nested deeper than the limit of {}", max_depth));
}

void adopt(Node& parent, Node child) {
    // Each clause of a comprehension runs inside the one before it.
    const std::size_t enclosing = parent.op == Op::comprehension ? parent.children.size() : 0;
    parent.depth = std::max<std::uint32_t>(parent.depth, child.depth + 1 + enclosing);
    check_depth(parent.depth);
    parent.weight += child.weight;
    parent.children.push_back(std::move(child));
}

template <class... Nodes>
Node node_of(Op op, Nodes... children) {
    Node node{op};
    node.children.reserve(sizeof...(children));
    (adopt(node, std::move(children)), ...);
    return node;
}

/// Recursive descent over Python's grammar, one function for each level of precedence.
class Parser {
public:
    Parser(std::string_view text, bool is_formula) : tokens_(tokenize(text)), is_formula_(is_formula) {}

    Node whole() {
        Node node = items(Op::tuple, "");
        if (peek().type != Token::Type::end) unexpected();
        return node;
    }

private:
    const Token& peek() const { return tokens_[position_]; }
    bool accept(std::string_view text) {
        if (peek().text != text) return false;
        ++position_;
        return true;
    }
    void expect(std::string_view text) {
        if (peek().type == Token::Type::end) throw Fault(fmt::format("'{}' is missing", text));
        if (!accept(text)) unexpected();
    }
    [[noreturn]] void unexpected() const {
        if (peek().type == Token::Type::end) throw Fault("a value is missing at the end");
        throw Fault(fmt::format("unexpected '{}'", peek().text));
    }
    Node nested(Node (Parser::*rule)()) {
        check_depth(++nesting_);
        Node node = (this->*rule)();
        --nesting_;
        return node;
    }

    Node conditional() {
        Node value = disjunction();
        if (!accept("if")) return value;
        Node test = disjunction();
        expect("else");
        return node_of(Op::conditional, std::move(test), std::move(value), nested(&Parser::conditional));
    }

    Node chain(Op op, std::string_view word, Node (Parser::*operand)()) {
        Node first = (this->*operand)();
        if (peek().text != word) return first;
        Node node = node_of(op, std::move(first));
        while (accept(word)) adopt(node, (this->*operand)());
        return node;
    }
    Node disjunction() { return chain(Op::logical_or, "or", &Parser::conjunction); }
    Node conjunction() { return chain(Op::logical_and, "and", &Parser::negation); }
    Node negation() {
        return accept("not") ? node_of(Op::logical_not, nested(&Parser::negation)) : comparison();
    }

    std::optional<Relation> relation() {
        if (accept("not")) {
            expect("in");
            return Relation::not_in;
        }
        for (std::size_t k = 0; k < relation_symbols.size(); ++k) {
            if (accept(relation_symbols[k])) return static_cast<Relation>(k);
        }
        return std::nullopt;
    }

    Node comparison() {
        Node first = infix(1);
        auto next = relation();
        if (!next) return first;
        Node node = node_of(Op::comparison, std::move(first));
        for (; next; next = relation()) {
            node.relations.push_back(*next);
            adopt(node, infix(1));
        }
        return node;
    }

    Node infix(int lowest_precedence) {
        Node left = prefix();
        for (;;) {
            const auto* found = std::ranges::find(infixes, peek().text, &Infix::symbol);
            if (found == infixes.end() || found->precedence < lowest_precedence) return left;
            ++position_;
            left = node_of(found->op, std::move(left), infix(found->precedence + 1));
        }
    }

    Node prefix() {
        if (accept("-")) return node_of(Op::negate, nested(&Parser::prefix));
        if (accept("+")) return node_of(Op::identity, nested(&Parser::prefix));
        if (accept("~")) return node_of(Op::invert, nested(&Parser::prefix));
        Node base = atom();
        while (accept("[")) {
            base = node_of(Op::index, std::move(base),
                           is_formula_ ? items(Op::tuple, "]") : nested(&Parser::conditional));
            expect("]");
        }
        if (!accept("**")) return base;
        return node_of(Op::power, std::move(base), nested(&Parser::prefix));
    }

    Node atom() {
        if (peek().type == Token::Type::literal) return {.constant = tokens_[position_++].value};
        if (accept("(")) return enclosed(Op::tuple, ")");
        if (accept("[")) return enclosed(Op::list, "]");
        Node word = name();
        if (!accept("(")) return word;
        Node call = enclosed(Op::call, ")");
        if (call.op == Op::comprehension) call = node_of(Op::call, std::move(call));
        if (is_formula_) {
            call.name = word.name;
            if (std::ranges::count(formula_folds, word.name) > 0) return call;
        }
        call.function = &find_function(word.name, call.children.size());
        return call;
    }

    Node name() {
        const bool is_keyword = std::ranges::find(keywords, peek().text) != keywords.end();
        if (peek().type != Token::Type::word || is_keyword) unexpected();
        return {.op = Op::name, .name = std::string(tokens_[position_++].text)};
    }

    Node enclosed(Op op, std::string_view closer) {
        Node node = peek().text == closer ? Node{op} : items(op, closer);
        expect(closer);
        return node;
    }

    /// One or more values with commas between them, or a comprehension.
    Node items(Op op, std::string_view closer) {
        Node first = nested(&Parser::conditional);
        if (peek().text == "for") return comprehension(std::move(first));
        if (op == Op::tuple && peek().text != ",") return first;
        Node node = node_of(op, std::move(first));
        while (accept(",") && peek().text != closer) adopt(node, nested(&Parser::conditional));
        return node;
    }

    Node comprehension(Node element) {
        Node node{Op::comprehension};
        for (;;) {
            if (accept("for")) {
                adopt(node, loop());
            } else if (accept("if")) {
                adopt(node, nested(&Parser::disjunction));
            } else {
                adopt(node, std::move(element));
                return node;
            }
        }
    }

    Node loop() {
        const bool parenthesised = accept("(");
        std::vector<Node> targets{name()};
        while (accept(",")) targets.push_back(name());
        if (parenthesised) expect(")");
        expect("in");
        Node node = node_of(Op::loop, nested(&Parser::disjunction));
        for (Node& target : targets) adopt(node, std::move(target));
        return node;
    }

    std::vector<Token> tokens_;
    bool is_formula_;
    std::size_t position_ = 0;
    std::size_t nesting_ = 0;
};

}  // namespace

Node parse(std::string_view text) { return Parser(text, false).whole(); }
Node parse_formula(std::string_view text) { return Parser(text, true).whole(); }

}  // namespace tutti::detail::expr
