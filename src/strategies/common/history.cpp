#include "strategies/common/history.h"

#include <algorithm>

#include "strategies/common/moves.h"

namespace tutti::detail {

void keep_best(std::set<Scored>& best, const Scored& offered, std::size_t limit) {
    if (offered.cost == failed_cost || (best.size() >= limit && !(offered < *best.rbegin()))) return;
    best.insert(offered);
    if (best.size() > limit) best.erase(std::prev(best.end()));
}

std::optional<double> History::cost(Index index) const {
    const auto found = costs_.find(index);
    if (found == costs_.end() || std::isnan(found->second)) return std::nullopt;
    return found->second;
}

std::optional<double> History::effort(Index index) const {
    const auto found = efforts_.find(index);
    return found == efforts_.end() ? std::nullopt : std::optional(found->second);
}

bool History::start(Index index) { return costs_.try_emplace(index, NAN).second; }

bool History::finish(Index index, Cost cost) {
    double& known = costs_.try_emplace(index, NAN).first->second;
    if (!std::isnan(known)) return false;
    known = comparable(cost);
    results_.push_back({known, index});
    return true;
}

void History::refute(Index index) {
    costs_.at(index) = failed_cost;
    std::ranges::find(results_, index, &Scored::index)->cost = failed_cost;
}

Index History::draw(Random& random) {
    if (exhausted()) return space_.draw(random);
    if (space_.is_vast()) {
        for (int tries = 0; tries < repeats_of_a_spent_space; ++tries) {
            if (const Index index = space_.draw(random); untried(index)) return index;
        }
        space_size_ = costs_.size();
        return space_.draw(random);
    }
    if (space_size_ - costs_.size() > space_size_ / 16) {
        Index index = below(space_size_, random);
        while (!untried(index)) index = below(space_size_, random);
        return index;
    }
    while (true) {
        if (last_untried_.empty()) list_untried(random);
        const Index index = last_untried_.back();
        last_untried_.pop_back();
        if (untried(index)) return index;
    }
}

void History::list_untried(Random& random) {
    std::vector<bool> finished(space_size_);
    for (const Scored& result : results_) finished[result.index] = true;
    for (Index index = 0; index < space_size_; ++index) {
        if (!finished[index] && untried(index)) last_untried_.push_back(index);
    }
    std::ranges::shuffle(last_untried_, random);
}

}  // namespace tutti::detail
