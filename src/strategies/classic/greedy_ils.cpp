#include <algorithm>

#include "strategies/classic/local_search.h"
#include "strategies/factories.h"

namespace tutti::detail {
namespace {

/// Climbs, kicks the best configuration out of its basin, and climbs again.
class IteratedLocalSearch final : public LaneSearch {
public:
    IteratedLocalSearch(const StrategySetup& setup, StrategyOptions& options)
        : LaneSearch(setup),
          climb_(read_climb(space(), options, true)),
          patience_(options.count("no_improvement", 50, 1, 1000000)),
          kicked_share_(options.number("random_walk", 0.3, 0, 1)) {}

private:
    Task run() override {
        const auto changes =
            std::max<std::size_t>(2, std::lround(kicked_share_ * static_cast<double>(axes().size())));
        Scored best;
        Index next = starting_point();
        for (std::size_t failures = 0; failures < patience_;) {
            const Scored start = co_await evaluate(next);
            const Scored found = co_await climb(*this, start, climb_);
            failures = found.cost < best.cost ? 0 : failures + 1;
            if (found.cost <= best.cost) best = found;
            next = untried_near(mutate(space(), best.index, changes, random()));
        }
        co_return best;
    }

    Climb climb_;
    std::size_t patience_;
    double kicked_share_;
};

}  // namespace

std::unique_ptr<Strategy> make_greedy_ils(const StrategySetup& setup, StrategyOptions& options) {
    return std::make_unique<IteratedLocalSearch>(setup, options);
}

}  // namespace tutti::detail
