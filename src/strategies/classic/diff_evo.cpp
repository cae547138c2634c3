#include <algorithm>

#include "strategies/classic/population.h"
#include "strategies/factories.h"

namespace tutti::detail {
namespace {

std::vector<std::string> evolution_methods() {
    std::vector<std::string> methods;
    for (const std::string mutation : {"best1", "rand1", "best2", "rand2", "currenttobest1", "randtobest1"}) {
        methods.insert(methods.end(), {mutation + "bin", mutation + "exp"});
    }
    return methods;
}

/// Each member is crossed with a mutant: a base plus scaled differences between other members.
class DifferentialEvolution final : public PopulationSearch {
public:
    DifferentialEvolution(const StrategySetup& setup, StrategyOptions& options)
        : PopulationSearch(setup, options, 16),
          scale_(options.number("F", 0.7, 0, 2)),
          crossover_rate_(options.number("CR", 0.6, 0, 1)),
          method_(options.choice("method", evolution_methods())) {}

private:
    Index vary(Member& member) override {
        Position trial = place(member);
        const Position donor = mutant(trial);
        const std::size_t first = below(axes().size(), random());
        for (std::size_t i = 0; i < axes().size(); ++i) {
            const std::size_t axis = axes()[(first + i) % axes().size()];
            if (i == 0 || uniform(random()) < crossover_rate_) {
                trial[axis] = donor[axis];
            } else if (method_.ends_with("exp")) {
                break;
            }
        }
        return snap(space(), trial, random());
    }

    Position mutant(const Position& current) {
        const Position best = place(leader());
        Position base = method_.starts_with("best") ? best : current;
        if (method_.starts_with("rand")) base = place(members()[below(members().size(), random())]);
        if (method_.find("tobest") != std::string::npos) add_difference(base, best, Position(base));
        for (int pairs = method_.find('2') == std::string::npos ? 1 : 2; pairs > 0; --pairs) {
            const std::size_t one = below(members().size(), random());
            const std::size_t other = (one + 1 + below(members().size() - 1, random())) % members().size();
            add_difference(base, place(members()[one]), place(members()[other]));
        }
        return base;
    }

    void add_difference(Position& sum, const Position& plus, const Position& minus) const {
        for (const std::size_t axis : axes()) sum[axis] += scale_ * (plus[axis] - minus[axis]);
    }

    Position place(const Member& member) const { return position_of(space(), member.best.index); }

    double scale_;
    double crossover_rate_;
    std::string method_;
};

}  // namespace

std::unique_ptr<Strategy> make_diff_evo(const StrategySetup& setup, StrategyOptions& options) {
    return std::make_unique<DifferentialEvolution>(setup, options);
}

}  // namespace tutti::detail
