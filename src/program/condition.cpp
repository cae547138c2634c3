#include <algorithm>
#include <array>
#include <charconv>
#include <limits>

#include "program/macros.h"

namespace tutti::detail::pp {
namespace {

struct CannotDecide {};

/// Nothing stands for a number that only the compiler knows, such as __CUDA_ARCH__.
using Operand = std::optional<std::int64_t>;

int precedence_of(std::string_view sign) {
    constexpr std::array<std::pair<std::string_view, int>, 18> table{{{"||", 1},
                                                                      {"&&", 2},
                                                                      {"|", 3},
                                                                      {"^", 4},
                                                                      {"&", 5},
                                                                      {"==", 6},
                                                                      {"!=", 6},
                                                                      {"<", 7},
                                                                      {">", 7},
                                                                      {"<=", 7},
                                                                      {">=", 7},
                                                                      {"<<", 8},
                                                                      {">>", 8},
                                                                      {"+", 9},
                                                                      {"-", 9},
                                                                      {"*", 10},
                                                                      {"/", 10},
                                                                      {"%", 10}}};
    const auto* found = std::ranges::find(table, sign, &std::pair<std::string_view, int>::first);
    return found == table.end() ? 0 : found->second;
}

/// Unsigned numbers are left to the compiler.
std::int64_t signed_literal(std::string_view text) {
    while (text.ends_with('l') || text.ends_with('L')) text.remove_suffix(1);
    const bool hexadecimal = text.starts_with("0x") || text.starts_with("0X");
    const int base = hexadecimal ? 16 : text.starts_with('0') ? 8 : 10;
    std::int64_t value = 0;
    const char* last = text.data() + text.size();
    const auto [end, error] = std::from_chars(text.data() + (hexadecimal ? 2 : 0), last, value, base);
    if (error != std::errc() || end != last) throw CannotDecide{};
    return value;
}

std::int64_t checked_arithmetic(std::string_view sign, std::int64_t a, std::int64_t b) {
    std::int64_t result = 0;
    if (sign == "+" && !__builtin_add_overflow(a, b, &result)) return result;
    if (sign == "-" && !__builtin_sub_overflow(a, b, &result)) return result;
    if (sign == "*" && !__builtin_mul_overflow(a, b, &result)) return result;
    if (b != 0 && a != std::numeric_limits<std::int64_t>::min()) {
        if (sign == "/") return a / b;
        if (sign == "%") return a % b;
    }
    if (a >= 0 && b >= 0 && b < 63) {
        if (sign == ">>") return a >> b;
        if (sign == "<<" && !__builtin_mul_overflow(a, std::int64_t{1} << b, &result)) return result;
    }
    throw CannotDecide{};
}

Operand combine(std::string_view sign, Operand left, Operand right) {
    if (sign == "&&" && (left == 0 || right == 0)) return 0;
    if (sign == "||" && (left.value_or(0) != 0 || right.value_or(0) != 0)) return 1;
    if ((sign == "/" || sign == "%") && right.value_or(0) == 0) throw CannotDecide{};
    if (!left || !right) return std::nullopt;
    const std::int64_t a = *left;
    const std::int64_t b = *right;
    if (sign == "&&" || sign == "||") return sign == "&&";
    if (sign == "|") return a | b;
    if (sign == "^") return a ^ b;
    if (sign == "&") return a & b;
    if (sign == "==") return a == b;
    if (sign == "!=") return a != b;
    if (sign == "<") return a < b;
    if (sign == ">") return a > b;
    if (sign == "<=") return a <= b;
    if (sign == ">=") return a >= b;
    return checked_arithmetic(sign, a, b);
}

class ConditionReader {
public:
    ConditionReader(const Tokens& tokens, MacroTable& macros) : tokens_(tokens), macros_(macros) {}

    Operand whole() {
        const Operand value = choice();
        if (next_ != tokens_.size()) throw CannotDecide{};
        return value;
    }

private:
    bool accept(std::string_view sign) {
        const bool found = next_ < tokens_.size() && tokens_[next_].is(sign);
        if (found) ++next_;
        return found;
    }

    Operand choice() {
        const Operand test = binary(1);
        if (!accept("?")) return test;
        const Operand yes = choice();
        if (!accept(":")) throw CannotDecide{};
        const Operand no = choice();
        // An unknown operand may be unsigned, which would convert the other.
        if (!test || !yes || !no) return std::nullopt;
        return *test != 0 ? yes : no;
    }

    Operand binary(int weakest) {
        Operand left = unary();
        while (next_ < tokens_.size() && precedence_of(tokens_[next_].text) >= weakest) {
            const std::string& sign = tokens_[next_++].text;
            left = combine(sign, left, binary(precedence_of(sign) + 1));
        }
        return left;
    }

    Operand unary() {
        if (accept("+")) return unary();
        if (accept("-")) return combine("-", 0, unary());
        if (accept("!")) return combine("==", 0, unary());
        if (accept("~")) return combine("^", -1, unary());
        if (!accept("(")) return atom();
        const Operand value = choice();
        if (!accept(")")) throw CannotDecide{};
        return value;
    }

    Operand atom() {
        if (next_ == tokens_.size()) throw CannotDecide{};
        const Token& token = tokens_[next_++];
        if (token.kind == Token::Kind::number) return signed_literal(token.text);
        if (token.is_name() && macros_.consult(token.text).kind == MacroState::Kind::undefined) return 0;
        // A compiler's own macros are single numbers; any other could expand to operators.
        if (token.text.starts_with("__")) return std::nullopt;
        throw CannotDecide{};
    }

    const Tokens& tokens_;
    MacroTable& macros_;
    std::size_t next_ = 0;
};

}  // namespace

std::optional<bool> decide_condition(const Tokens& tokens, MacroTable& macros) {
    constexpr std::size_t longest_condition = 2000;  // Bounds the reader's recursion.
    const std::optional<Tokens> expanded = expand_macros(tokens, macros);
    if (!expanded || expanded->size() > longest_condition) return std::nullopt;
    try {
        const Operand value = ConditionReader(*expanded, macros).whole();
        return value ? std::optional(*value != 0) : std::nullopt;
    } catch (const CannotDecide&) {
        return std::nullopt;
    }
}

}  // namespace tutti::detail::pp
