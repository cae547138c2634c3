#pragma once

#include "compute/computation.h"
#include "compute/language/term.h"

namespace tutti::detail::compute {

struct Formula {
    std::string name;
    WrittenFormula written;
    Terms axes;  ///< A loop for each index.
    Term value;
    bool is_argument = false;

    [[noreturn]] void fail(std::string_view cause, const std::string& values = "") const;
};

struct Array {
    ElementType type = ElementType::float32;
    Terms shape;  ///< None for a single number.
};

/// Checked formulas, as they were written. It is all that the reference and the generator share.
struct Formulas {
    std::vector<Formula> list;            ///< Each comes after those that it reads.
    std::map<std::string, Array> arrays;  ///< Arguments and intermediates.
    ElementType real_type = ElementType::float32;
};

/// Throws InputError.
Formulas read_formulas(const Computation& computation);

/// Stands for the length of an intermediate's axis until it is inferred.
Term unknown_length();
void infer_shapes(Formulas& formulas);
/// Refuses an array that is empty or too large in this problem.
void check_sizes(const Computation& computation, const Formulas& formulas, const Scope& scope);
/// For a fixed integer term.
std::int64_t value_of(const Term& term, const Scope& scope, const Origin& origin);

}  // namespace tutti::detail::compute
