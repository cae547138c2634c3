// What every strategy promises, whatever the space, the costs and the order of results.

#include <gtest/gtest.h>

#include <algorithm>
#include <set>

#include "spaces.h"
#include "strategies/common/moves.h"

namespace tutti::detail {
namespace {

struct Variant {
    std::string name;
    NamedValues options;

    friend std::ostream& operator<<(std::ostream& out, const Variant& variant) { return out << variant.name; }
};

std::vector<Variant> all_variants() {
    std::vector<Variant> variants;
    for (const std::string& name : strategy_names()) {
        if (name != "external") variants.push_back({name, {}});
    }
    const auto add = [&](const char* name, const char* option, std::initializer_list<const char*> values) {
        for (const std::string value : values) variants.push_back({name, {{option, value}}});
    };
    add("genetic_algorithm", "method", {"single_point", "two_point", "disruptive_uniform"});
    add("diff_evo", "method", {"rand2exp", "currenttobest1bin", "randtobest1bin"});
    add("minimize", "method", {"Nelder-Mead"});
    add("greedy_mls", "neighbor", {"adjacent"});
    variants.push_back({"pso", {{"popsize", 4}, {"maxiter", 6}}});
    variants.push_back(
        {"bayes_opt", {{"covariancekernel", std::string("rbf")}, {"method", std::string("lcb")}}});
    return variants;
}

/// Values of every type, and so few valid configurations that most have no neighbour.
Space ragged_space(Random& random) {
    std::vector<Parameter> parameters =
        grid_parameters(below(3, random), 1 + static_cast<std::int64_t>(below(40, random)));
    parameters.push_back({"tile_x", {0, 3, 64}});
    parameters.push_back({"scale", {-1e300, 0.0, 0.5}});
    parameters.push_back({"mixed", {std::string("row"), true, 7}});
    std::vector<Point> points(1 + below(70, random));
    for (Point& point : points) {
        for (const Parameter& parameter : parameters) point.push_back(below(parameter.values.size(), random));
    }
    return {parameters, points};
}

Cost wild_cost(std::uint64_t kind, Random& random) {
    if (kind == 0) return std::nullopt;
    if (kind == 1) return 0.0;
    const std::vector<Cost> costs{std::nullopt, NAN, -HUGE_VAL,        -1.7e308,
                                  1.7e308,      0.0, -uniform(random), uniform(random)};
    return costs[below(costs.size(), random)];
}

/// Asks, tells, claims and passes priors at random until the strategy is done.
void exhaust(Strategy& strategy, const Space& space, std::uint64_t seed) {
    Random random(seed);
    std::set<Index> taken;
    std::vector<Index> running;
    while (true) {
        if (const Index other = below(4 * space.size() + 1, random);
            other < space.size() && taken.insert(other).second) {
            strategy.claim(other);
            running.push_back(other);
        }
        strategy.tell_prior(below(2, random),
                            {{"tile_x", static_cast<std::int64_t>(below(200, random)) - 50}, {"gone", 1}},
                            wild_cost(seed, random));
        const std::size_t wanted = 1 + below(5, random);
        const Proposal proposal = strategy.ask(wanted);
        ASSERT_EQ(proposal.done, taken.size() == space.size());
        if (proposal.done) return;
        ASSERT_FALSE(proposal.candidates.empty());
        ASSERT_LE(proposal.candidates.size(), wanted);
        for (const Index index : proposal.candidates) {
            ASSERT_LT(index, space.size());
            ASSERT_TRUE(taken.insert(index).second);
            running.push_back(index);
        }
        std::ranges::shuffle(running, random);
        for (std::size_t left = below(running.size() + 1, random); running.size() > left;
             running.pop_back()) {
            strategy.tell(running.back(), wild_cost(seed, random));
        }
    }
}

class EveryStrategy : public testing::TestWithParam<Variant> {
protected:
    static std::unique_ptr<Strategy> make(const Space& space, std::uint64_t seed = 1) {
        return make_strategy(budgeted(GetParam().name, space, seed, GetParam().options));
    }
};

TEST_P(EveryStrategy, ProposesEachConfigurationOnceAndIsDoneOnlyThen) {
    for (std::uint64_t seed = 0; seed < 8; ++seed) {
        SCOPED_TRACE(seed);
        Random random(seed);
        const Space space = ragged_space(random);
        exhaust(*make(space, seed), space, seed);
    }
    for (const Space& space : {grid(0, 1), grid(3, 1), grid(1, 2), grid(3, 4),
                               Space(grid_parameters(2, 2), std::vector<Point>())}) {
        exhaust(*make(space), space, 2);
    }
}

TEST_P(EveryStrategy, FeedsManyWorkersInAHugeSpace) {
    const Space space = grid(12, 10);
    const auto strategy = make(space);
    const std::vector<Index> tried = search_serially(*strategy, space, 25);
    std::set<Index> taken(tried.begin(), tried.end());
    while (taken.size() < 150) {
        const Proposal proposal = strategy->ask(1000);
        ASSERT_FALSE(proposal.candidates.empty());
        for (const Index index : proposal.candidates)
            ASSERT_TRUE(index < space.size() && taken.insert(index).second);
    }
}

TEST_P(EveryStrategy, FindsTheLastUntriedAmongStoredResults) {
    const Space space = grid(4, 8);
    const auto strategy = make(space);
    const std::set<Index> untried{0, 1234, space.size() - 1};
    for (Index index = 0; index < space.size(); ++index) {
        if (!untried.contains(index)) strategy->tell(index, bowl(space.point(index)));
    }
    const std::vector<Index> tried = search_serially(*strategy, space, 10);
    EXPECT_EQ(std::multiset<Index>(tried.begin(), tried.end()),
              std::multiset<Index>(untried.begin(), untried.end()));
}

TEST_P(EveryStrategy, RepeatsItselfForOneSeedOnly) {
    const Space space = grid(4, 6);
    const std::vector<Index> first = search_serially(*make(space, 5), space, 30);
    EXPECT_EQ(search_serially(*make(space, 5), space, 30), first);
    EXPECT_EQ(search_serially(*make(space, 6), space, 30) == first, GetParam().name == "brute_force");
}

TEST_P(EveryStrategy, BeatsChanceWithNegativeCostsAndFailuresIfItLearns) {
    const Space space = grid(6, 9);
    const auto cost = [](const Point& point) { return point[0] > 6 ? Cost() : Cost(bowl(point) - 20); };
    const auto total_of_best = [&](const std::function<std::unique_ptr<Strategy>(std::uint64_t)>& strategy) {
        double total = 0;
        for (const std::uint64_t seed : {1, 2})
            total += best_in_bowl(space, search_serially(*strategy(seed), space, 120, cost));
        return total;
    };
    const double chance = total_of_best(
        [&](std::uint64_t seed) { return make_strategy(budgeted("random_sample", space, seed)); });
    EXPECT_EQ(total_of_best([&](std::uint64_t seed) { return make(space, seed); }) < chance,
              make(space)->learns());
}

TEST_P(EveryStrategy, ContinuesFromStoredResultsIfItLearns) {
    const Space space = grid(8, 10);
    const auto strategy = make(space);
    Random random(3);
    for (int i = 0; i < 60; ++i) {
        Point point(8, 2);
        for (std::uint32_t& place : point) place = i < 30 ? 1 + below(3, random) : below(10, random);
        strategy->tell(space.find(point).value_or(0), bowl(point));
    }
    // One configuration in 500 is this good.
    EXPECT_EQ(best_in_bowl(space, search_serially(*strategy, space, 10)) <= 9, strategy->learns());
}

INSTANTIATE_TEST_SUITE_P(, EveryStrategy, testing::ValuesIn(all_variants()),
                         [](const testing::TestParamInfo<Variant>& variant) {
                             return variant.param.name + "_" + std::to_string(variant.index);
                         });

}  // namespace
}  // namespace tutti::detail
