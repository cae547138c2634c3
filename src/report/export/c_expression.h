#pragma once

#include <map>
#include <string>
#include <vector>

#include "expr/expression.h"

namespace tutti::detail {

namespace expr {
struct Node;
}

/// Writes expressions as C for the generated header, which supplies the functions and the state `s`.
class CExpressions {
public:
    /// `inputs` are the names in the state, in order, and `formulas` compute some of them from earlier ones.
    /// All other names keep the values in `tuned`.
    CExpressions(std::string prefix, const std::vector<std::string>& inputs,
                 const std::map<std::string, Expression>& formulas, const Scope& tuned)
        : prefix_(std::move(prefix)), inputs_(inputs), formulas_(formulas), tuned_(tuned) {}

    /// A double. What has no translation, such as a comprehension, is a fault unless its inputs are as tuned.
    std::string number(const Expression& expression);
    /// The statements that compute the formulas that have been used so far.
    const std::string& preamble() const { return preamble_; }
    /// Whether an expression so far has used a constant that is text.
    bool uses_text() const { return uses_text_; }
    const std::vector<std::string>& untranslated() const { return untranslated_; }

private:
    std::string only_as_tuned(const Expression& expression);
    std::string input(std::size_t slot);
    std::string value(const expr::Node& node);
    std::string truth(const expr::Node& node);
    std::string comparison(const expr::Node& node);
    std::string call(const expr::Node& node);
    std::vector<std::string> items(const expr::Node& node);
    std::string apply(std::string_view function, const std::string& arguments) const;

    std::string prefix_;
    const std::vector<std::string>& inputs_;
    const std::map<std::string, Expression>& formulas_;
    const Scope& tuned_;
    std::string preamble_;
    std::vector<std::string> computed_;
    std::vector<std::string> untranslated_;
    bool uses_text_ = false;
};

}  // namespace tutti::detail
