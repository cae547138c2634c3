#include <algorithm>

#include "strategies/classic/population.h"
#include "strategies/factories.h"

namespace tutti::detail {
namespace {

/// Particles with inertia, drawn to their own best place and to the swarm's.
class ParticleSwarm final : public PopulationSearch {
public:
    ParticleSwarm(const StrategySetup& setup, StrategyOptions& options)
        : PopulationSearch(setup, options, 12),
          inertia_(options.number("w", 0.5, 0, 1)),
          own_pull_(options.number("c1", 2, 0, 10)),
          swarm_pull_(options.number("c2", 1.5, 0, 10)) {}

private:
    Index vary(Member& particle) override {
        const Position own_best = position_of(space(), particle.best.index);
        const Position swarm_best = position_of(space(), leader().best.index);
        for (const std::size_t axis : axes()) {
            double& place = particle.position[axis];
            double& speed = particle.velocity[axis];
            speed = inertia_ * speed + own_pull_ * uniform(random()) * (own_best[axis] - place);
            speed += swarm_pull_ * uniform(random()) * (swarm_best[axis] - place);
            place = std::clamp(place + speed, 0.0, 1.0);
        }
        return snap(space(), particle.position, random());
    }

    double inertia_;
    double own_pull_;
    double swarm_pull_;
};

}  // namespace

std::unique_ptr<Strategy> make_pso(const StrategySetup& setup, StrategyOptions& options) {
    return std::make_unique<ParticleSwarm>(setup, options);
}

}  // namespace tutti::detail
