#pragma once

#include <string>
#include <vector>

#include "expr/syntax.h"

namespace tutti::detail::expr {

/// An expression whose names are resolved. Its inputs take the first slots, and loop variables the rest.
struct Formula {
    Node root;
    std::size_t slot_count = 0;
};

/// `inputs` hide the scope's names.
Formula bind_names(Node root, const Scope& scope, const std::vector<std::string>& inputs = {});
/// Computes each part that depends on no input. One that raises is left, since it may never be reached.
void fold_constants(Formula& formula, std::uint64_t operations = max_operations);
/// The names in a parsed expression that no comprehension gives a value, each once.
std::vector<std::string> free_names(const Node& root);

std::string unknown_name(const std::string& name, const std::vector<std::string>& known);
/// Throws the InputError for a fault. `values`, such as "a=1, b=2", says when it arises.
[[noreturn]] void report(const Expression& expression, const Fault& fault, const std::string& values = "");

}  // namespace tutti::detail::expr
