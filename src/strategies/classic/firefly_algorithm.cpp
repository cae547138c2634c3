#include "strategies/classic/population.h"
#include "strategies/factories.h"

namespace tutti::detail {
namespace {

/// Each firefly moves towards every brighter one, the more so the nearer it is, and a little at random.
class Fireflies final : public PopulationSearch {
public:
    Fireflies(const StrategySetup& setup, StrategyOptions& options)
        : PopulationSearch(setup, options, 10),
          attraction_(options.number("B0", 1, 0, 2)),
          absorption_(options.number("gamma", 1, 0, 1000)),
          jitter_(options.number("alpha", 0.2, 0, 1)) {}

private:
    Index vary(Member& firefly) override {
        Position position = firefly.position;
        for (const Member& other : members()) {
            if (other.best.cost < firefly.best.cost) attract(position, other.position);
        }
        for (const std::size_t axis : axes()) position[axis] += jitter_ * (uniform(random()) - 0.5);
        return snap(space(), position, random());
    }

    void select(Member& firefly, const Scored& result) override {
        PopulationSearch::select(firefly, result);
        firefly.position = position_of(space(), firefly.best.index);
    }

    void attract(Position& position, const Position& light) const {
        double squared_distance = 0;
        for (const std::size_t axis : axes())
            squared_distance += (light[axis] - position[axis]) * (light[axis] - position[axis]);
        const double pull = attraction_ * std::exp(-absorption_ * squared_distance);
        for (const std::size_t axis : axes()) position[axis] += pull * (light[axis] - position[axis]);
    }

    double attraction_;
    double absorption_;
    double jitter_;
};

}  // namespace

std::unique_ptr<Strategy> make_firefly_algorithm(const StrategySetup& setup, StrategyOptions& options) {
    return std::make_unique<Fireflies>(setup, options);
}

}  // namespace tutti::detail
