#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "expr/expression.h"

namespace tutti::detail {

/// A regular expression that is looked for in each line of a program's output. It spans one more line for
/// each `\n` in it.
class OutputPattern {
public:
    /// An `{expression}` in it stands for its value in `scope`; a count such as `{2,3}` keeps its meaning.
    /// Throws InputError if it is no regular expression.
    OutputPattern(const Expression& pattern, const Scope& scope);
    ~OutputPattern();

    /// Checks the syntax, and gives the expressions in it.
    static std::vector<Expression> parts_of(const Expression& pattern, bool captures_number);

    const std::string& text() const;
    /// The first group of the last match, or the whole match if there is no group.
    std::optional<std::string> find_last(std::string_view output) const;

private:
    struct Compiled;
    std::unique_ptr<const Compiled> compiled_;
};

/// A number as programs print it, also with a plus sign or a D before its exponent.
std::optional<double> printed_number(std::string_view text);

}  // namespace tutti::detail
