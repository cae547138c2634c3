#pragma once

#include <optional>

#include "compute/language/formulas.h"

namespace tutti::detail::compute {

/// A formula in the form that kernels are made from. Every loop counts from 0, and a fold has either fixed
/// loops or a single one, and then at most one filter.
struct Definition {
    enum class Kind : std::uint8_t {
        plain,
        scan,     ///< `value` has a fold with no loop, which runs along `swept` up to the present position.
        scatter,  ///< `value` is a fold with no loop, of the operation "put": an item, then its indices.
    };
    std::string name;
    std::string text;  ///< For a comment.
    Terms axes;
    Term value;
    Terms target;  ///< The indices that get the value.
    bool is_argument = false;
    Kind kind = Kind::plain;
    /// The axis that the threads of one row share out, after the folds of that row. May be empty.
    std::string swept;

    /// "inline" or "chip" if the kernels that need it can compute it themselves.
    std::string fusion;
    bool may_be_stored = true;
    bool prefers_fusion = false;
    std::string placement;  ///< The parameter that decides, if there is a choice.
    Term fused_value;       ///< With every intermediate in it that can be.
};

struct Definitions {
    std::vector<Definition> list;  ///< Each comes after those that it reads.
    std::map<std::string, Array> arrays;
    ElementType real_type = ElementType::float32;
    NameSet taken;

    /// A name for an array or parameter that the job does not use yet.
    std::string fresh_name(std::string wanted);
};

/// Finds the scans and scatters, and makes intermediates of folds that several elements share.
Definitions definitions_of(const Computation& computation, Formulas formulas);
/// Settles where each intermediate can be.
void find_fusions(Definitions& definitions);
/// Puts `value`, which is the intermediate's, in place of each read of it.
Term with_fused(Term term, const Definition& intermediate, const Term& value);

Terms loops_of(const Term& fold);
/// Null if it has none.
const Term* filter_of(const Term& fold);
/// What a fold of no items gives.
Term identity_of(const std::string& fold, bool is_real);
/// The folds that are always needed, and depend on nothing but these variables. Inner ones come first.
Terms row_folds(const Term& term, const NameSet& rows);
Term with_fold_replaced(Term term, const Term& fold, const Term& replacement);
/// The fold without a loop in a scan's value.
Term scanned_fold(const Term& value);

}  // namespace tutti::detail::compute
