#include "strategies/common/priors.h"

#include <algorithm>

#include "strategies/common/moves.h"

namespace tutti::detail {
namespace {

constexpr std::size_t best_kept = 96;
constexpr std::size_t others_kept = Priors::results_kept - best_kept;

std::optional<std::uint32_t> closest_place(const std::vector<Value>& listed, const Value& wanted) {
    std::optional<std::uint32_t> closest;
    double least_gap = HUGE_VAL;
    for (std::uint32_t place = 0; place < listed.size(); ++place) {
        if (same_value(listed[place], wanted)) return place;
        const double gap = std::abs(to_number(listed[place]).value_or(NAN) - to_number(wanted).value_or(NAN));
        if (gap < least_gap) {
            least_gap = gap;
            closest = place;
        }
    }
    return closest;
}

}  // namespace

void Priors::tell(std::uint32_t source, const NamedValues& configuration, Cost cost) {
    const auto is_named = [&](const Parameter& parameter) {
        return find_value(configuration, parameter.name) != nullptr;
    };
    if (std::ranges::none_of(space_.parameters(), is_named)) return;

    Source& kept = sources_[source];
    ++kept.told;
    Result result{comparable(cost), configuration};
    kept.best.insert(std::ranges::upper_bound(kept.best, result.cost, {}, &Result::cost), std::move(result));
    if (kept.best.size() <= best_kept) return;
    if (kept.others.size() < others_kept) {
        kept.others.push_back(std::move(kept.best.back()));
    } else if (const std::size_t slot = below(kept.told - best_kept, random_); slot < others_kept) {
        kept.others[slot] = std::move(kept.best.back());
    }
    kept.best.pop_back();
}

Index Priors::counterpart(const NamedValues& configuration) {
    Point point = space_.point(space_.draw(random_));
    for (std::size_t axis = 0; axis < point.size(); ++axis) {
        const Parameter& parameter = space_.parameters()[axis];
        if (const Value* value = find_value(configuration, parameter.name)) {
            point[axis] = closest_place(parameter.values, *value).value_or(point[axis]);
        }
    }
    return repair(space_, point, random_);
}

std::optional<Index> Priors::suggest() {
    Source* next = nullptr;
    for (auto& [number, source] : sources_) {
        const Result& best = source.best.front();
        const bool has_turn = source.suggestions == 0 || (source.told >> (source.suggestions + 3)) > 0;
        if (best.suggested || best.cost == failed_cost || !has_turn) continue;
        if (next == nullptr || source.suggestions < next->suggestions) next = &source;
    }
    if (next == nullptr) return std::nullopt;
    ++next->suggestions;
    next->best.front().suggested = true;
    return counterpart(next->best.front().configuration);
}

}  // namespace tutti::detail
