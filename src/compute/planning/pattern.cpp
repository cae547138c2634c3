#include "compute/planning/pattern.h"

#include <algorithm>

#include "compute/language/linear.h"

namespace tutti::detail::compute {
namespace {

bool steps_with(const Term& index, const std::string& variable) {
    if (index.is("%")) return steps_with(index.parts[0], variable);
    if (index.is("min") || index.is("max"))
        return steps_with(index.parts[0], variable) || steps_with(index.parts[1], variable);
    return Linear(index).take(variable) == 1;
}

Tiling tiling_in_order(Terms axes) {
    Tiling tiling;
    for (const Term& axis : axes) tiling.name += (tiling.name.empty() ? "" : "_") + unmarked(axis.name);
    tiling.x = {axes.back()};
    axes.pop_back();
    tiling.y = {axes.back()};
    axes.pop_back();
    tiling.z = std::move(axes);
    return tiling;
}

class PatternFinder {
public:
    PatternFinder(const Definitions& definitions, const Definition& definition) : definition_(definition) {
        std::size_t narrowest = size_of(definitions.arrays.at(definition.name).type);
        visit_parts(definition.fused_value, [&](const Term& part, const Place&) {
            if (!part.is_element()) return;
            reads_.push_back(part);
            narrowest = std::min(narrowest, size_of(part.type));
        });
        pattern.widest_vector = static_cast<std::int64_t>(16 / narrowest);
        find_sweeps();
        if (!pattern.rows.empty()) study_reads();
        if (pattern.tilings.empty()) pattern.tilings = {{.x = pattern.rows}};
    }

    Pattern pattern;

private:
    void find_sweeps() {
        pattern.lanes_first = true;
        if (definition_.kind == Definition::Kind::scatter) return pattern.sweeps.push_back(definition_.axes);
        for (const Term& axis : definition_.axes) {
            if (axis.name == definition_.swept) {
                pattern.sweeps.push_back({axis});
            } else {
                pattern.rows.push_back(axis);
            }
        }
        if (definition_.kind == Definition::Kind::scan) return;
        for (const Term& fold : row_folds(definition_.fused_value, names_of_loops(pattern.rows))) {
            pattern.sweeps.push_back(loops_of(fold));
            pattern.varies |= !is_fixed(fold.parts[0].stop());
        }
    }

    void study_reads() {
        const Terms& rows = pattern.rows;
        const std::string& last = rows.back().name;
        NameSet swept;
        for (const Terms& sweep : pattern.sweeps) swept.merge(names_of_loops(sweep));
        pattern.reuses = !swept.empty() && !pattern.varies && definition_.swept.empty();
        std::size_t turned = 0;
        for (const Term& read : reads_) {
            if (uses_any(read, swept)) {
                pattern.lanes_first &= !runs_along(read, last);
                pattern.reuses &= !std::ranges::includes(free_variables(read), names_of_loops(rows));
            }
            for (std::size_t k = 0; k + 1 < rows.size(); ++k) {
                if (runs_along(read, rows[k].name) && uses_any(read, {last}) && swept.empty()) {
                    pattern.transposes = true;
                    turned = k;
                }
            }
            for (const Term& index : read.parts) {
                pattern.has_neighbours |= index.kind != Term::Kind::variable &&
                                          !contains(index, Term::Kind::element) &&
                                          uses_any(index, names_of_loops(rows));
            }
        }
        pattern.lanes_first &= !swept.empty();
        const bool gains_by_tiles =
            pattern.reuses || pattern.transposes || (pattern.has_neighbours && !pattern.lanes_first);
        if (gains_by_tiles && rows.size() > 1 && definition_.swept.empty() && !pattern.varies) {
            find_tilings(turned);
            pattern.lanes_first = false;
        }
        if (!definition_.swept.empty())
            pattern.lanes_first = definition_.swept == definition_.axes.back().name;
    }

    /// `turned` is the axis along which a transposed read runs.
    void find_tilings(std::size_t turned) {
        Terms order = pattern.rows;
        const std::size_t y = order.size() - 2;
        if (pattern.transposes) std::swap(order[turned], order[y]);
        pattern.tilings.push_back(tiling_in_order(order));
        if (!pattern.transposes && (y == 0 || pattern.reuses)) return;
        std::swap(order[y], order[pattern.transposes ? y + 1 : y - 1]);
        pattern.tilings.push_back(tiling_in_order(order));
    }

    const Definition& definition_;
    Terms reads_;
};

}  // namespace

Pattern pattern_of(const Definitions& definitions, const Definition& definition) {
    return PatternFinder(definitions, definition).pattern;
}

bool runs_along(const Term& read, const std::string& variable) {
    return !read.parts.empty() && steps_with(read.parts.back(), variable);
}

}  // namespace tutti::detail::compute
