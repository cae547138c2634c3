#include "coordinator/campaign/baseline.h"

#include <utility>

namespace tutti::detail {

void Baseline::insist_on(Index index) {
    offers_ = {index};
    is_fixed_ = true;
}

void Baseline::offer(Index index) {
    if (!is_fixed_ && !is_confirmed_) offers_.push_back(index);
}

void Baseline::prefer(Index index) {
    if (!is_fixed_ && !is_confirmed_) offers_.push_front(index);
}

bool Baseline::update(const Search& search) {
    if (is_confirmed_) return false;
    // An offer is untried only if the budget had no room for it, or the search has ended.
    const auto is_hopeless = [&](Index index) {
        return search.state(index) == Search::State::failed || search.state(index) == Search::State::untried;
    };
    while (!offers_.empty() && is_hopeless(offers_.front())) offers_.pop_front();
    const auto previous =
        std::exchange(candidate_, offers_.empty() ? std::nullopt : std::optional(offers_.front()));
    is_confirmed_ = candidate_ && search.state(*candidate_) == Search::State::succeeded;
    if (is_confirmed_) offers_.clear();
    return is_confirmed_ || candidate_ != previous;
}

}  // namespace tutti::detail
