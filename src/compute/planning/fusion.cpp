#include <algorithm>

#include "compute/planning/definitions.h"

namespace tutti::detail::compute {
namespace {

/// In parts of a term. Fusing a chain of stencils multiplies their sizes.
constexpr std::size_t most_fused_weight = 4000;
constexpr std::size_t usual_fused_weight = 600;

Term with_safe_folds(Term term, const NameSet& safe) {
    return rewritten(std::move(term), [&](Term part) {
        part.is_safe |= part.is_fold() && safe.contains(text_of(part));
        return part;
    });
}

/// One place where an intermediate is read.
struct Use {
    Definition* user;
    Term read;
    NameSet variables;  ///< Those that make up whole indices.
    bool is_certain;
    bool is_in_fold;
    bool is_once;  ///< No element is read twice here.
};

class FusionFinder {
public:
    explicit FusionFinder(std::vector<Definition>& list) : list_(list) {
        for (Definition& definition : list) {
            definition.fused_value = definition.value;
            if (has_own_folds(definition)) rows_[definition.name] = names_of_loops(definition.axes);
        }
    }

    /// Its users come first, since what they have taken in may read it too.
    void settle(std::size_t position) {
        Definition& it = list_[position];
        if (it.is_argument || it.kind != Definition::Kind::plain) return;
        const std::vector<Use> uses = uses_of(position);
        const std::size_t weight = fused_weight(it, uses);
        if (weight > most_fused_weight) return;
        const bool is_read_once = uses.size() == 1 && uses[0].is_once;
        if (!has_own_folds(it)) {
            it.fusion = "inline";
            it.may_be_stored = !is_read_once && it.value.kind != Term::Kind::element && !is_fixed(it.value);
            const bool is_cheap = weight_of(it.value) <= 8 || std::ranges::all_of(uses, &Use::is_once);
            it.prefers_fusion =
                is_cheap && weight <= usual_fused_weight && !contains(it.value, Term::Kind::fold);
        } else if (claim_rows(it, uses)) {
            it.fusion = "chip";
        } else if (is_read_once && uses[0].is_in_fold) {
            it.fusion = "inline";
        } else {
            return;
        }
        for (const Use& use : uses) use.user->fused_value = with_fused(use.user->fused_value, it, it.value);
    }

private:
    static bool has_own_folds(const Definition& definition) {
        return !row_folds(definition.value, names_of_loops(definition.axes)).empty();
    }

    std::vector<Use> uses_of(std::size_t position) {
        std::vector<Use> uses;
        for (std::size_t k = position + 1; k < list_.size(); ++k) {
            Definition& user = list_[k];
            if (!user.may_be_stored) continue;
            visit_parts(user.fused_value, [&](const Term& read, const Place& place) {
                if (!read.is_element() || read.name != list_[position].name) return;
                Use& use = uses.emplace_back(Use{&user, read, {}, place.is_certain(), !place.loops.empty()});
                for (const Term& index : read.parts) {
                    if (index.kind == Term::Kind::variable) use.variables.insert(index.name);
                }
                use.is_once = free_variables(read).size() == user.axes.size() + place.loops.size() &&
                              free_variables(read).size() <= read.parts.size();
            });
        }
        return uses;
    }

    /// Of its largest user.
    static std::size_t fused_weight(const Definition& it, const std::vector<Use>& uses) {
        std::map<const Definition*, std::size_t> weights;
        std::size_t most = 0;
        for (const Use& use : uses) {
            std::size_t& weight =
                weights.try_emplace(use.user, weight_of(use.user->fused_value)).first->second;
            weight += weight_of(it.value) * (weight_of(use.read) - use.read.parts.size());
            most = std::max(most, weight);
        }
        return most;
    }

    /// A fold stays on chip if each user reads just its own row's, and has at most one more axis.
    bool claim_rows(const Definition& it, const std::vector<Use>& uses) {
        std::map<std::string, NameSet> rows = rows_;
        for (const Use& use : uses) {
            const Definition& user = *use.user;
            if (user.kind != Definition::Kind::plain || use.variables.size() != it.axes.size() ||
                it.axes.size() + 1 < user.axes.size() ||
                rows.try_emplace(user.name, use.variables).first->second != use.variables)
                return false;
            for (std::size_t k = 0; k < it.axes.size(); ++k) {
                const auto axis = std::ranges::find(user.axes, use.read.parts[k].name, &Term::name);
                if (axis == user.axes.end() ||
                    (!use.is_certain && text_of(axis->stop()) != text_of(it.axes[k].stop())))
                    return false;
            }
        }
        rows_ = std::move(rows);
        for (const Use& use : uses) {
            for (const Term& axis : use.user->axes) {
                if (!use.variables.contains(axis.name)) use.user->swept = axis.name;
            }
        }
        return true;
    }

    std::vector<Definition>& list_;
    std::map<std::string, NameSet> rows_;  ///< Of each definition whose kernel has folds.
};

}  // namespace

void find_fusions(Definitions& definitions) {
    FusionFinder finder(definitions.list);
    for (std::size_t k = definitions.list.size(); k-- > 0;) finder.settle(k);
}

Term with_fused(Term term, const Definition& intermediate, const Term& value) {
    NameSet safe;
    if (intermediate.fusion == "chip") {
        for (const Term& fold : row_folds(value, names_of_loops(intermediate.axes)))
            safe.insert(text_of(fold));
    }
    const Term marked = with_safe_folds(value, safe);
    return rewritten(std::move(term), [&](Term read) {
        if (!read.is_element() || read.name != intermediate.name) return read;
        std::map<std::string, Term> indices;
        for (std::size_t k = 0; k < read.parts.size(); ++k)
            indices[intermediate.axes[k].name] = read.parts[k];
        return substituted(marked, indices);
    });
}

}  // namespace tutti::detail::compute
