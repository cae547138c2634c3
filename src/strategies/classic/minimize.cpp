#include "strategies/classic/local_search.h"
#include "strategies/factories.h"

namespace tutti::detail {
namespace {

/// A local minimiser without derivatives, started anew whenever it converges.
class Minimize final : public LaneSearch {
public:
    Minimize(const StrategySetup& setup, StrategyOptions& options)
        : LaneSearch(setup), minimizer_(read_minimizer(options)) {}

private:
    Task run() override {
        const Scored start = co_await evaluate(starting_point());
        co_return co_await minimizer_(*this, start);
    }

    Minimizer minimizer_;
};

}  // namespace

std::unique_ptr<Strategy> make_minimize(const StrategySetup& setup, StrategyOptions& options) {
    return std::make_unique<Minimize>(setup, options);
}

}  // namespace tutti::detail
