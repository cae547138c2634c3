#include <algorithm>

#include "strategies/classic/lanes.h"
#include "strategies/factories.h"

namespace tutti::detail {
namespace {

/// A walk through untried neighbours that accepts worse ones ever less often.
class SimulatedAnnealing final : public LaneSearch {
public:
    SimulatedAnnealing(const StrategySetup& setup, StrategyOptions& options)
        : LaneSearch(setup),
          hottest_(options.number("T", 0.1, 1e-12, 1e6)),
          coldest_(options.number("T_min", hottest_ / 100, 1e-14, hottest_)),
          steps_per_level_(options.count("maxiter", 1, 1, 1000000)) {
        // By default it cools once over the budget.
        const auto steps =
            static_cast<double>(std::clamp<std::uint64_t>(setup.evaluations.value_or(500), 1, 2000));
        cooling_ = options.number(
            "alpha", std::pow(coldest_ / hottest_, static_cast<double>(steps_per_level_) / steps), 0, 1);
    }

private:
    Task run() override {
        Scored current = co_await evaluate(starting_point());
        for (const std::size_t cycle = cycle_; cycle == cycle_;) {
            const Scored tried = co_await evaluate(untried_near(current.index));
            if (accepts(tried.cost, current.cost, temperature_)) current = tried;
            if (++steps_ % steps_per_level_ == 0) cool();
        }
        co_return current;
    }

    void cool() {
        temperature_ *= cooling_;
        if (temperature_ >= coldest_) return;
        temperature_ = hottest_;
        ++cycle_;
    }

    double hottest_;
    double coldest_;
    std::size_t steps_per_level_;
    double cooling_ = 1;
    double temperature_ = hottest_;  ///< All lanes share it.
    std::size_t steps_ = 0;
    std::size_t cycle_ = 0;
};

}  // namespace

std::unique_ptr<Strategy> make_simulated_annealing(const StrategySetup& setup, StrategyOptions& options) {
    return std::make_unique<SimulatedAnnealing>(setup, options);
}

}  // namespace tutti::detail
