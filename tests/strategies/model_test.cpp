#include <gtest/gtest.h>

#include <algorithm>

#include "spaces.h"
#include "strategies/common/moves.h"
#include "strategies/model/gaussian_process.h"
#include "strategies/model/ranks.h"

namespace tutti::detail {
namespace {

std::vector<Features> random_features(std::size_t count, Random& random) {
    std::vector<Features> list(count, Features(3));
    for (Features& features : list)
        std::ranges::generate(features, [&] { return static_cast<float>(uniform(random)); });
    return list;
}

TEST(Posterior, TrialsInFlightLowerVariancesAndMoveNoMean) {
    Random random(1);
    const Covariance covariance{Covariance::Shape::matern52, {2, 1, 3}};
    const std::vector<Features> trials = random_features(20, random);
    Posterior posterior(covariance, 20, 40);
    posterior.add_candidates(trials);
    std::vector<float> targets;
    std::vector<Features> finished;
    std::vector<float> known;
    for (std::size_t i = 0; i < trials.size(); ++i) {
        const float variance = posterior.variances()[i];
        posterior.add_trial(trials[i]);
        EXPECT_LT(posterior.variances()[i], std::min(variance, covariance.noise));
        targets.push_back(i % 3 == 0 ? NAN : trials[i][0] - trials[i][2]);
        posterior.set_targets(targets);
        if (i % 3 == 0) continue;
        finished.push_back(trials[i]);
        known.push_back(targets.back());
    }
    posterior.add_candidates(trials);

    const std::vector<float> expected = Regression(covariance, finished, known).predict(trials);
    for (std::size_t i = 0; i < trials.size(); ++i) {
        EXPECT_NEAR(posterior.means()[i], expected[i], 1e-3);
        EXPECT_NEAR(posterior.means()[20 + i], expected[i], 1e-3);
        EXPECT_NEAR(posterior.variances()[20 + i], posterior.variances()[i], 1e-3);
    }
}

TEST(Covariance, FittingFindsTheFeatureThatMatters) {
    Random random(2);
    const std::vector<Features> samples = random_features(60, random);
    std::vector<float> targets;
    targets.reserve(samples.size());
    for (const Features& features : samples) targets.push_back(std::sin(9 * features[1]));
    const Covariance expected{Covariance::Shape::matern52, {1, 1, 1}};
    const Covariance fitted = fit_covariance(expected, expected, samples, targets, 20);
    EXPECT_GT(fitted.weights[1], 20 * std::max(fitted.weights[0], fitted.weights[2]));
}

TEST(RankScores, KeepOnlyTheOrder) {
    const std::vector<float> scores = rank_scores(std::vector<double>{HUGE_VAL, -1e300, NAN, 3, 3});
    const std::vector<float> alike = rank_scores(std::vector<double>{9, 1, NAN, 2, 2});
    for (const std::size_t k : {0, 1, 3, 4}) EXPECT_EQ(scores[k], alike[k]);
    EXPECT_TRUE(std::isnan(scores[2]));
    EXPECT_LT(scores[1], scores[3]);
    EXPECT_EQ(scores[3], scores[4]);
    EXPECT_LT(scores[4], scores[0]);
    EXPECT_NEAR(scores[0] + scores[1] + 2 * scores[3], 0, 1e-5);
}

/// From a version with more values, one parameter fewer, one of its own and another scale.
void tell_bowl_as_prior(Strategy& strategy, double scale) {
    const Space other = grid(7, 11);
    Random random(4);
    for (int i = 0; i < 200; ++i) {
        const Point point = other.point(below(other.size(), random));
        NamedValues configuration = values_at(other.parameters(), point);
        configuration.emplace_back("unknown", true);
        strategy.tell_prior(9, configuration, scale * bowl(point));
    }
}

double total_of_best_with_prior(double scale, std::size_t before, std::size_t after) {
    const Space space = grid(8, 10);
    double total = 0;
    for (const std::uint64_t seed : {1, 2, 3}) {
        const auto strategy = make_strategy(budgeted("auto", space, seed));
        search_serially(*strategy, space, before);
        if (scale != 0) tell_bowl_as_prior(*strategy, scale);
        total += best_in_bowl(space, search_serially(*strategy, space, after));
    }
    return total;
}

TEST(Auto, APriorHelpsFromTheStartOrMidRun) {
    EXPECT_LT(total_of_best_with_prior(1000, 0, 10), total_of_best_with_prior(0, 0, 10) * 0.7);
    EXPECT_LT(total_of_best_with_prior(1000, 8, 5), total_of_best_with_prior(0, 8, 5) * 0.7);
}

TEST(Auto, AnUpsideDownPriorDoesNoLastingHarm) {
    EXPECT_LE(total_of_best_with_prior(-1, 0, 80), total_of_best_with_prior(0, 0, 80) + 3);
}

TEST(Auto, LearnsToAvoidFailures) {
    const Space space = grid(6, 10);
    const auto fails = [](const Point& point) { return point[3] >= 4; };
    const auto strategy = make_strategy(budgeted("auto", space));
    const auto tried = search_serially(
        *strategy, space, 60, [&](const Point& point) { return fails(point) ? Cost() : bowl(point); });
    EXPECT_LT(std::count_if(tried.begin() + 20, tried.end(),
                            [&](Index index) { return fails(space.point(index)); }),
              8);
}

TEST(Auto, WithoutABudgetTriesTheWholeSpaceInOrder) {
    const auto strategy = make_strategy({"auto", grid(2, 2)});
    EXPECT_EQ(strategy->ask(9).candidates, (std::vector<Index>{0, 1, 2, 3}));
    EXPECT_FALSE(strategy->learns());
}

TEST(RandomSample, TakesItsFractionWithStoredResultsCounted) {
    const Space space = grid(2, 10);
    EXPECT_EQ(make_strategy({"random_sample", space})->ask(100).candidates.size(), 10U);
    const auto strategy = make_strategy(budgeted("random_sample", space, 1, {{"fraction", 0.07}}));
    strategy->tell(5, 1.0);
    EXPECT_EQ(strategy->ask(100).candidates.size(), 6U);
    EXPECT_TRUE(strategy->ask(1).done);
}

TEST(OrderedGreedyMls, ChangesTheFirstNamedParameterFirst) {
    const Space space = grid(3, 5);
    const auto strategy =
        make_strategy(budgeted("ordered_greedy_mls", space, 1, {{"order", std::string("p2, p0")}}));
    const std::vector<Index> tried = search_serially(*strategy, space, 6, [](const Point&) { return 1.0; });
    EXPECT_NE(space.point(tried[1])[2], space.point(tried[0])[2]);
    EXPECT_NE(space.point(tried[5])[0], space.point(tried[0])[0]);
}

}  // namespace
}  // namespace tutti::detail
