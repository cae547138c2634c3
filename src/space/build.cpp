#include "space/build.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <numeric>

#include "space/verdicts.h"

namespace tutti::detail {
namespace {

constexpr std::size_t max_stored_combinations = 30'000'000;
/// Up to this product, searching in the written order costs less than sorting afterwards.
constexpr double max_product_in_written_order = 1e8;
constexpr std::size_t candidates_per_step = 2048;

using Conditions = std::vector<const Condition*>;

/// Chooses next the parameters of the condition that is cheapest to complete, so that pruning starts early.
std::vector<Group::Field> search_order(const Group& group, const Conditions& conditions) {
    std::vector<Group::Field> order = group.fields;
    const auto product_from = [&](auto first, auto counts) {
        return std::accumulate(first, order.end(), 1.0, [&](double product, const Group::Field& field) {
            return counts(field) ? product * field.values : product;
        });
    };
    if (product_from(order.begin(), [](const auto&) { return true; }) <= max_product_in_written_order) {
        return order;
    }
    const auto used_by = [](const Condition* condition) {
        return [=](const Group::Field& field) {
            return std::ranges::count(condition->parameters, field.parameter) > 0;
        };
    };
    for (auto rest = order.begin(); rest != order.end();) {
        const Condition* cheapest = std::ranges::min(conditions, {}, [&](const Condition* condition) {
            const bool is_open = std::any_of(rest, order.end(), used_by(condition));
            return std::pair(!is_open, product_from(rest, used_by(condition)));
        });
        rest = std::stable_partition(rest, order.end(), used_by(cheapest));
    }
    return order;
}

/// A depth-first search that takes many partial combinations a level down at a time. Each condition prunes
/// at the level that gives its last parameter a value.
class GroupSearch {
public:
    GroupSearch(Group& group, const Conditions& conditions, const std::vector<Parameter>& parameters,
                SearchWork& work, std::size_t room)
        : group_(group), conditions_(conditions), parameters_(parameters), work_(work), room_(room) {
        for (const Group::Field& field : search_order(group, conditions)) levels_.push_back({field});
        for (const Condition* condition : conditions) {
            const auto last = std::find_if(levels_.rbegin(), levels_.rend(), [&](const Level& level) {
                return std::ranges::count(condition->parameters, level.field.parameter) > 0;
            });
            last->checks.emplace_back(*condition, parameters, group, last->field, work);
        }
    }

    /// Stops at a combination that raises and that nothing rejects: it is then the only key, and the result
    /// is false.
    bool run() {
        const Partial root;
        if (!descend(0, {&root, 1})) return false;
        if (!std::ranges::is_sorted(group_.keys)) std::sort(group_.keys.begin(), group_.keys.end());
        return true;
    }

private:
    struct Level {
        Group::Field field;
        std::vector<Verdicts> checks;
        std::vector<std::uint8_t> verdicts;
        std::vector<Partial> survivors;
    };

    bool descend(std::size_t depth, std::span<const Partial> partials) {
        if (depth == levels_.size()) return keep(partials);
        Level& level = levels_[depth];
        const std::size_t step = std::max<std::size_t>(1, candidates_per_step / level.field.values);
        for (std::size_t first = 0; first < partials.size(); first += step) {
            const auto some = partials.subspan(first, std::min(step, partials.size() - first));
            if (!descend(depth + 1, extend(level, some))) return false;
        }
        return true;
    }

    std::span<const Partial> extend(Level& level, std::span<const Partial> partials) {
        const std::size_t candidates = partials.size() * level.field.values;
        level.verdicts.assign(candidates, 0);
        for (Verdicts& check : level.checks) check.judge(partials, level.verdicts);
        work_.done += 2 * candidates;
        if (work_.is_spent())
            refuse(fmt::format("take more than the limit of {} operations to search", SearchWork::limit));

        if (level.survivors.size() < candidates) level.survivors.resize(candidates);
        Partial* next = level.survivors.data();
        const std::uint8_t* verdict = level.verdicts.data();
        const GroupKey unit = GroupKey{1} << level.field.shift;
        for (const Partial& partial : partials) {
            GroupKey key = partial.key;
            for (std::uint32_t left = level.field.values; left > 0; --left, ++verdict, key += unit) {
                if ((*verdict & verdict_rejects) != 0) continue;
                *next++ = {key, partial.raised || (*verdict & verdict_raises) != 0};
            }
        }
        return {level.survivors.data(), next};
    }

    bool keep(std::span<const Partial> complete) {
        for (const Partial& combination : complete) {
            if (combination.raised) {
                group_.keys = {combination.key};
                return false;
            }
            group_.keys.push_back(combination.key);
        }
        if (group_.keys.size() > room_) {
            refuse(fmt::format("have more than the limit of {} valid combinations", max_stored_combinations));
        }
        return true;
    }

    [[noreturn]] void refuse(const std::string& excess) const {
        fail_at(
            conditions_.empty() ? Origin{} : conditions_[0]->restriction->origin,
            fmt::format(
                "the linked parameters {} {}; give them fewer values, or let fewer restrictions link them",
                names_of(group_, parameters_), excess));
    }

    Group& group_;
    const Conditions& conditions_;
    const std::vector<Parameter>& parameters_;
    SearchWork& work_;
    std::size_t room_;
    std::vector<Level> levels_;
};

/// For each parameter, the first parameter of its group.
std::vector<std::size_t> group_leaders(std::size_t count, const std::vector<Condition>& conditions) {
    std::vector<std::size_t> leaders(count);
    std::iota(leaders.begin(), leaders.end(), std::size_t{0});
    for (const Condition& condition : conditions) {
        for (const std::size_t parameter : condition.parameters) {
            const auto [low, high] = std::minmax({leaders[parameter], leaders[condition.parameters[0]]});
            if (low != high) std::ranges::replace(leaders, high, low);
        }
    }
    return leaders;
}

/// Nothing if the group can only be listed.
std::optional<LooseGroup> as_loose(const std::vector<Parameter>& parameters,
                                   const std::vector<std::size_t>& members, const Conditions& conditions) {
    constexpr std::size_t always_listed = 24;
    if (members.size() <= always_listed) return std::nullopt;
    LooseGroup group(parameters, members, conditions);
    return group.find_footing() ? std::optional(std::move(group)) : std::nullopt;
}

/// A sample shows too many valid combinations, or a condition is too wide for the search to get to it.
bool is_plainly_too_large(const LooseGroup& group, const Conditions& conditions) {
    constexpr std::size_t widest_searched = 40;
    const auto is_wide = [](const Condition* condition) {
        return condition->parameters.size() > widest_searched;
    };
    return group.valid_share() * group.product() > 2 * max_stored_combinations ||
           std::ranges::any_of(conditions, is_wide);
}

}  // namespace

GroupList build_groups(const std::vector<Parameter>& parameters, const std::vector<Expression>& restrictions,
                       const Scope& scope) {
    const std::vector<Condition> conditions = conditions_of(restrictions, parameters, scope);
    const std::vector<std::size_t> leaders = group_leaders(parameters.size(), conditions);
    GroupList nothing{{Group(parameters, {})}};
    if (std::ranges::any_of(parameters, [](const Parameter& p) { return p.values.empty(); })) return nothing;

    bool raised = false;
    std::map<std::size_t, std::pair<std::vector<std::size_t>, Conditions>> parts;
    for (std::size_t k = 0; k < parameters.size(); ++k) parts[leaders[k]].first.push_back(k);
    for (const Condition& condition : conditions) {
        const expr::Node& root = condition.formula.root;
        if (!condition.parameters.empty()) {
            parts[leaders[condition.parameters[0]]].second.push_back(&condition);
        } else if (root.op != expr::Op::constant) {
            raised = true;  // Or it would have been folded.
        } else if (!expr::is_true(root.constant)) {
            return nothing;
        }
    }

    GroupList groups;
    SearchWork work;
    std::size_t room = max_stored_combinations;
    for (const auto& [leader, part] : parts) {
        const auto& [members, own_conditions] = part;
        std::optional<LooseGroup> loose = as_loose(parameters, members, own_conditions);
        if (loose && is_plainly_too_large(*loose, own_conditions)) {
            groups.loose.push_back(std::move(*loose));
            continue;
        }
        const SearchWork before = work;
        try {
            Group group(parameters, members);
            if (!GroupSearch(group, own_conditions, parameters, work, room).run()) raised = true;
            if (group.keys.empty()) return nothing;
            room -= std::min(room, group.keys.size());
            groups.listed.push_back(std::move(group));
        } catch (const InputError&) {
            if (!loose) throw;
            work = before;
            groups.loose.push_back(std::move(*loose));
        }
    }
    if (raised) {
        Point point(parameters.size());
        for (const Group& group : groups.listed) group.unpack(group.keys[0], point);
        for (const LooseGroup& group : groups.loose) group.set_to_first(point);
        report_raising(conditions, parameters, point);
    }
    return groups;
}

}  // namespace tutti::detail
