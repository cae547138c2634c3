#include <algorithm>

#include "strategies/classic/population.h"
#include "strategies/factories.h"

namespace tutti::detail {
namespace {

/// Steady state: a child of two tournament winners replaces the member whose turn it is, if it is no worse.
class GeneticAlgorithm final : public PopulationSearch {
public:
    GeneticAlgorithm(const StrategySetup& setup, StrategyOptions& options)
        : PopulationSearch(setup, options, 20),
          crossover_(
              options.choice("method", {"uniform", "single_point", "two_point", "disruptive_uniform"})),
          mutation_odds_(options.count("mutation_chance", 3, 1, 1000000)) {}

private:
    Index vary(Member& /*member*/) override {
        Point child = parent();
        const Point other = parent();
        for (const std::size_t axis : crossed_axes(child, other)) child[axis] = other[axis];
        const Index index = repair(space(), child, random());
        return below(mutation_odds_, random()) == 0 ? mutate(space(), index, 1, random()) : index;
    }

    Point parent() {
        const auto random_member = [&] { return members()[below(members().size(), random())].best; };
        return space().point(
            std::min({random_member(), random_member(), random_member(), random_member()}).index);
    }

    /// The parameters that the child takes from its second parent.
    std::vector<std::size_t> crossed_axes(const Point& first, const Point& second) {
        std::vector<std::size_t> crossed = axes();
        if (crossover_ == "uniform") {
            std::erase_if(crossed, [&](std::size_t) { return below(2, random()) == 0; });
        } else if (crossover_ == "disruptive_uniform") {
            std::erase_if(crossed, [&](std::size_t axis) { return first[axis] == second[axis]; });
            std::ranges::shuffle(crossed, random());
            crossed.resize(crossed.size() / 2);
        } else if (!crossed.empty()) {
            const auto cut = [&] {
                return crossed.begin() + static_cast<std::ptrdiff_t>(below(crossed.size(), random()));
            };
            crossed.erase(crossed.begin(), cut());
            if (crossover_ == "two_point") crossed.erase(cut() + 1, crossed.end());
        }
        return crossed;
    }

    std::string crossover_;
    std::size_t mutation_odds_;
};

}  // namespace

std::unique_ptr<Strategy> make_genetic_algorithm(const StrategySetup& setup, StrategyOptions& options) {
    return std::make_unique<GeneticAlgorithm>(setup, options);
}

}  // namespace tutti::detail
