#include "strategies/classic/population.h"

#include <algorithm>

namespace tutti::detail {

PopulationSearch::PopulationSearch(const StrategySetup& setup, StrategyOptions& options,
                                   std::size_t default_size)
    : LaneSearch(setup),
      size_(options.count("popsize", default_size, 4, 1000)),
      generations_(options.count("maxiter", 100, 1, 1000000000)) {}

void PopulationSearch::select(Member& member, const Scored& result) {
    if (result.cost <= member.best.cost) member.best = result;
}

const PopulationSearch::Member& PopulationSearch::leader() const {
    return *std::ranges::min_element(members_, std::less(), &Member::best);
}

Task PopulationSearch::run() {
    const std::size_t restarts = restarts_;
    if (members_.size() < size_) {
        const Scored founder = co_await evaluate(starting_point());
        if (restarts != restarts_) co_return founder;
        const Position position = position_of(space(), founder.index);
        const Member member{founder, position, Position(position.size())};
        if (members_.size() < size_) {
            members_.push_back(member);
        } else if (Member& worst = *std::ranges::max_element(members_, std::less(), &Member::best);
                   founder < worst.best) {
            worst = member;
        }
        co_return founder;
    }
    const std::size_t turn = turns_++ % size_;
    const Scored result = co_await evaluate(untried_near(vary(members_[turn])));
    if (restarts != restarts_) co_return result;
    select(members_[turn], result);
    if (turns_ >= generations_ * size_) {
        members_.clear();
        turns_ = 0;
        ++restarts_;
    }
    co_return result;
}

}  // namespace tutti::detail
