#include <gtest/gtest.h>

#include <set>

#include "flag_problem.h"

namespace tutti::detail {
namespace {

TEST(ManyFlags, AutoComesFarNearerThanChance) {
    for (const FlagProblem::Shape& shape : {FlagProblem::Shape{}, {.breaking = 6}}) {
        const double found = FlagProblem(shape, 1).search("auto", 200);
        const double by_chance = FlagProblem(shape, 1).search("random_sample", 200);
        EXPECT_LT(std::log(found), std::log(by_chance) / 3);
    }
}

TEST(ManyFlags, EveryStrategyProposesNewValidConfigurations) {
    std::vector<Parameter> parameters;
    std::vector<Expression> restrictions;
    for (int k = 0; k < 70; ++k) {
        parameters.push_back({fmt::format("f{}", k), {false, true}});
        if (k > 0) restrictions.push_back({fmt::format("f0 or not f{}", k)});
    }
    const Space space(parameters, restrictions, {});
    EXPECT_THROW(make_strategy({"brute_force", space}), InputError);
    for (const std::string& name : strategy_names()) {
        if (name == "brute_force" || name == "external") continue;
        const std::unique_ptr<Strategy> strategy = make_strategy({name, space, 1, 24, true});
        std::set<Point> seen;
        for (int round = 0; round < 100 && seen.size() < 24; ++round) {
            for (const Index index : strategy->ask(4).candidates) {
                const Point point = space.point(index);
                const auto on = std::ranges::count(point, 1U);
                EXPECT_TRUE(seen.insert(point).second) << name;
                EXPECT_TRUE(point[0] == 1 || on == 0) << name;
                strategy->tell(index, 1.0 + static_cast<double>(on));
            }
        }
        EXPECT_GE(seen.size(), 24U) << name;
    }
}

}  // namespace
}  // namespace tutti::detail
