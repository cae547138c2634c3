#include <algorithm>

#include "strategies/classic/local_search.h"
#include "strategies/factories.h"

namespace tutti::detail {
namespace {

/// Annealing with heavy-tailed jumps that shorten as it cools, and a local search from each new best.
class DualAnnealing final : public LaneSearch {
public:
    DualAnnealing(const StrategySetup& setup, StrategyOptions& options)
        : LaneSearch(setup),
          minimizer_(read_minimizer(options)),
          rounds_(options.count("maxiter", 20, 1, 1000000)) {}

private:
    Task run() override {
        Scored current = co_await evaluate(starting_point());
        Scored best = current;
        Scored polished;
        for (std::size_t round = 1; round <= rounds_; ++round) {
            const double temperature = 1 / static_cast<double>(round);
            // First every parameter jumps at once, then each alone.
            for (std::size_t step = 0; step < 2 * axes().size(); ++step) {
                Position position = position_of(space(), current.index);
                for (std::size_t i = 0; i < axes().size(); ++i) {
                    if (step < axes().size() || step == axes().size() + i)
                        jump(position[axes()[i]], temperature);
                }
                const Scored tried = co_await evaluate(snap(space(), position, random()));
                if (accepts(tried.cost, current.cost, temperature / 10)) current = tried;
                best = std::min(best, tried);
            }
            if (best.cost < polished.cost) {
                polished = co_await minimizer_(*this, best);
                best = current = polished;
            }
        }
        co_return best;
    }

    void jump(double& coordinate, double scale) {
        coordinate += std::cauchy_distribution<double>(0, scale)(random());
        coordinate -= std::floor(coordinate);
    }

    Minimizer minimizer_;
    std::size_t rounds_;
};

}  // namespace

std::unique_ptr<Strategy> make_dual_annealing(const StrategySetup& setup, StrategyOptions& options) {
    return std::make_unique<DualAnnealing>(setup, options);
}

}  // namespace tutti::detail
