#include "strategies/classic/local_search.h"
#include "strategies/factories.h"

namespace tutti::detail {
namespace {

/// A random walk from one local minimum to another.
class BasinHopping final : public LaneSearch {
public:
    BasinHopping(const StrategySetup& setup, StrategyOptions& options)
        : LaneSearch(setup),
          minimizer_(read_minimizer(options)),
          temperature_(options.number("T", 1, 0, 1e6)),
          step_size_(options.number("stepsize", 0.5, 0, 1)) {}

private:
    Task run() override {
        Scored current;
        Index next = starting_point();
        while (true) {
            const Scored start = co_await evaluate(next);
            const Scored found = co_await minimizer_(*this, start);
            if (accepts(found.cost, current.cost, temperature_)) current = found;
            Position position = position_of(space(), current.index);
            for (double& coordinate : position) coordinate += step_size_ * (2 * uniform(random()) - 1);
            next = untried_near(snap(space(), position, random()));
        }
    }

    Minimizer minimizer_;
    double temperature_;
    double step_size_;
};

}  // namespace

std::unique_ptr<Strategy> make_basinhopping(const StrategySetup& setup, StrategyOptions& options) {
    return std::make_unique<BasinHopping>(setup, options);
}

}  // namespace tutti::detail
