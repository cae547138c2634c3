#pragma once

#include "compute/language/term.h"

namespace tutti::detail::compute {

/// An integer term as a number plus multiples of other terms.
struct Linear {
    struct Multiple {
        Term term;
        std::int64_t factor;
    };
    std::vector<Multiple> multiples;
    std::int64_t offset = 0;

    explicit Linear(const Term& term) { add(term, 1); }
    void add(const Term& term, std::int64_t factor);
    /// Removes the variable's multiple, and returns its factor.
    std::int64_t take(const std::string& variable);
    Term term() const;
};

Term plus(Term a, Term b);
Term minus(Term a, Term b);

}  // namespace tutti::detail::compute
