#include "coordinator/campaign/baseline.h"

namespace tutti {

void Baseline::insist_on(Index index) {
    line_ = {index};
    is_fixed_ = true;
}

void Baseline::offer(Index index) {
    if (!is_fixed_ && !is_confirmed_) line_.push_back(index);
}

void Baseline::prefer(Index index) {
    if (!is_fixed_ && !is_confirmed_) line_.push_front(index);
}

bool Baseline::update(const Search& search) {
    if (is_confirmed_) return false;
    const auto is_hopeless = [&](Index index) {
        return search.state(index) == Search::State::failed || search.state(index) == Search::State::untried;
    };
    while (!line_.empty() && is_hopeless(line_.front())) line_.pop_front();
    const auto previous =
        std::exchange(candidate_, line_.empty() ? std::nullopt : std::optional(line_.front()));
    is_confirmed_ = candidate_ && search.state(*candidate_) == Search::State::succeeded;
    if (is_confirmed_) line_.clear();
    return is_confirmed_ || candidate_ != previous;
}

}  // namespace tutti
