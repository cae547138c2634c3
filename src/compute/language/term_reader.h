#pragma once

#include "compute/language/formulas.h"
#include "expr/syntax.h"

namespace tutti::detail::compute {

/// Makes terms of one formula's syntax. Throws expr::Fault.
class TermReader {
public:
    /// Null if there is no array of that name.
    using FindArray = std::function<const Array*(const std::string&)>;

    TermReader(const Computation& computation, std::string formula, std::size_t& marks, FindArray find_array);

    /// Brings a variable into scope, and returns its unique name.
    std::string bind(const std::string& name);
    Term read(const expr::Node& node);
    /// `what` is for the message if it is real.
    Term read_integer(const expr::Node& node, std::string_view what);
    Term read_loop(const expr::Node& range, const std::string& name);

private:
    Term read_name(const std::string& name);
    Term read_test(const expr::Node& node);
    Term read_comparison(const expr::Node& node);
    Term read_logic(const expr::Node& node);
    Term read_operator(const expr::Node& node);
    Term read_subscript(const expr::Node& node);
    Term read_element(const std::string& name, const Array& array, Terms indices) const;
    Term read_call(const expr::Node& node);
    Term read_length(const expr::Node& node);
    Term read_fold(const std::string& name, const expr::Node& comprehension);
    const Operand* operand_named(const std::string& name) const;
    std::vector<std::string> known_names() const;

    const Computation& computation_;
    std::string formula_;
    std::size_t& marks_;
    FindArray find_array_;
    std::vector<std::string> variables_;
};

/// One axis of an argument's `size`.
Term length_term(const Computation& computation, const Expression& size);

}  // namespace tutti::detail::compute
