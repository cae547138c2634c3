#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <random>

#include "made_results.h"
#include "report/analysis/portability.h"
#include "report/analysis/selection.h"
#include "report/text/best.h"

namespace tutti::detail::testing {

TEST(Ranking, TheFinalOverrulesALuckySearchResult) {
    Campaign campaign = campaign_of({timed(0, 8), timed(1, 1.9), timed(2, 2.1), timed(3, 2.2), timed(4, 3)});
    campaign.leaders =
        final_of(campaign, {timed(1, 2.5), timed(2, 2, 0.02), timed(3, 2.01, 0.02), timed(0, 6)});
    const Ranking ranking = rank(campaign, {.top = 10});
    EXPECT_EQ(ranking.basis, Basis::final);
    EXPECT_EQ(xs_of(ranking.leaders), (Xs{2, 3, 1, 4, 0}));
    EXPECT_EQ(xs_of(ranking.tied), Xs{3});
    EXPECT_DOUBLE_EQ(ranking.gain.ratio, 3);
    EXPECT_NEAR(ranking.winner()->low_ms, 1.97, 1e-6);
    EXPECT_NEAR(ranking.winner()->high_ms, 2.03, 1e-6);
}

TEST(Ranking, AnOutOfDateFinalStillRulesOutWhatFailedInIt) {
    Campaign campaign = campaign_of({timed(0, 8), timed(1, 1), timed(2, 2), timed(3, 3)});
    campaign.leaders = final_of(campaign, {failed(1), timed(3, 0.5)});
    campaign.portability = final_of(campaign, {failed(2)});
    campaign.trials.push_back(timed(4, 2.5));
    const Ranking ranking = rank(campaign, {.top = 10});
    EXPECT_EQ(ranking.basis, Basis::provisional);
    EXPECT_EQ(xs_of(ranking.leaders), (Xs{4, 3, 0}));
}

TEST(Ranking, TheBaselineWinsIfOnlyItSurvivesTheFinal) {
    Campaign campaign = campaign_of({timed(0, 8), timed(1, 1), timed(2, 2)});
    campaign.leaders = final_of(campaign, {failed(1), timed(0, 8)});
    EXPECT_EQ(xs_of(rank(campaign).leaders), Xs{0});
}

TEST(Ranking, AFilterDoesNotLetTheBaselinePassFasterConfigurations) {
    Campaign campaign = campaign_of({timed(0, 8), timed(1, 1), timed(2, 2)});
    campaign.leaders = final_of(campaign, {timed(1, 1), timed(0, 8)});
    const Ranking ranking = rank(campaign, {.filter = where_filter(campaign, "x != 1 and width == 1024")});
    EXPECT_EQ(xs_of(ranking.leaders), Xs{2});
    EXPECT_EQ(ranking.basis, Basis::provisional);
}

TEST(Ranking, CorrectsForDrift) {
    Campaign campaign = campaign_of({timed(0, 1.1), timed(1, 1.2)});
    campaign.trials[1].drift = 1.25;
    EXPECT_EQ(xs_of(rank(campaign).leaders), Xs{1});
    EXPECT_DOUBLE_EQ(rank(campaign).winner()->time_ms, 0.96);
}

TEST(Ranking, FailuresAndMissingValuesNeverWin) {
    Campaign campaign = campaign_of({failed(0), timed(1, NAN)});
    campaign.trials[0].measurement.time_ms = 0;
    EXPECT_EQ(rank(campaign).winner(), nullptr);
    campaign.trials.push_back(timed(2, 5));
    EXPECT_EQ(xs_of(rank(campaign, {.top = 3}).leaders), Xs{2});
    EXPECT_TRUE(std::isnan(rank(campaign).gain.ratio));
}

TEST(Ranking, AnotherQuantityLooksBeyondTheFinalists) {
    Campaign campaign = campaign_of({timed(0, 8), timed(1, 1), timed(2, 2)});
    for (Trial& trial : campaign.trials) trial.measurement.resources.registers = 40 - trial.point[0];
    campaign.leaders = final_of(campaign, {campaign.trials[1], campaign.trials[0]});
    EXPECT_EQ(xs_of(rank(campaign, {.objective = Objective{"registers"}}).leaders), Xs{2});
    EXPECT_EQ(xs_of(rank(campaign, {.objective = Objective{"registers", true}}).leaders), Xs{0});
}

TEST(Ranking, TheFirstObjectivePicksTheWinner) {
    Campaign campaign = campaign_of({timed(0, 1), timed(1, 2)});
    campaign.info.metrics = {"score"};
    campaign.info.objectives = {{"score", true}, {"time_ms"}};
    campaign.trials[0].metrics = {10};
    campaign.trials[1].metrics = {40};
    EXPECT_EQ(xs_of(rank(campaign).leaders), Xs{1});
    EXPECT_DOUBLE_EQ(rank(campaign).gain.ratio, 4);
}

TEST(Pareto, AgreesWithTheDefinition) {
    std::mt19937 random(7);
    for (int round = 0; round < 40; ++round) {
        Campaign campaign = campaign_of({failed(99)});
        const bool three = round % 2 == 1;
        campaign.info.objectives = {{"time_ms"}, {"energy_j"}, {"error", true}};
        campaign.info.objectives.resize(three ? 3 : 2);
        std::vector<std::array<double, 3>> costs;
        for (std::uint32_t x = 0; x < 60; ++x) {
            Measurement& result = campaign.trials.emplace_back(timed(x, 1.0 + random() % 8)).measurement;
            result.energy_j = 9 - result.time_ms + random() % 6;
            result.error = three ? random() % 5 : 0;
            costs.push_back({result.time_ms, result.energy_j, -result.error});
        }
        Xs expected;
        for (std::uint32_t x = 0; x < costs.size(); ++x) {
            const auto beats = [&](const auto& other) {
                return other != costs[x] && std::ranges::equal(other, costs[x], std::less_equal<>());
            };
            if (std::ranges::none_of(costs, beats)) expected.push_back(x);
        }
        Xs found = xs_of(pareto_front(campaign));
        std::ranges::sort(found);
        EXPECT_EQ(found, expected) << "round " << round;
    }
}

TEST(Portability, NamesTheSmallestWorstCaseLoss) {
    Results results;
    add_campaign(results, "A", {timed(1, 1), timed(2, 3), timed(3, 1.2), timed(4, 1.01)});
    add_campaign(results, "B", {timed(1, 40), timed(2, 10), timed(3, 13), failed(4)});
    add_campaign(results, "B", {timed(1, 1)}, 2048);
    for (Campaign& campaign : results.campaigns) campaign.portability = final_of(campaign, campaign.trials);
    const std::vector<Portability> found = portabilities(all_campaigns(results));
    ASSERT_EQ(found.size(), 1U);
    const PortableRow choice = found[0].choice.value_or(PortableRow{});
    EXPECT_EQ(found[0].basis, Basis::final);
    EXPECT_EQ(to_text(choice.parameters), "x=3");
    EXPECT_NEAR(choice.worst_loss, 0.3, 1e-9);
    EXPECT_NEAR(found[0].winners[0].transfers[1].loss, 3, 1e-9);
}

TEST(Portability, EachModelsFinalOverrulesItsSearch) {
    Results results;
    add_campaign(results, "A", {timed(1, 1.1), timed(2, 1), timed(3, 1.5)});
    add_campaign(results, "B", {timed(1, 12), timed(2, 10), timed(3, 13)});
    results.campaigns[0].leaders = final_of(results.campaigns[0], {timed(1, 2), timed(2, 2.2)});
    const auto choice = [&] {
        return portabilities(all_campaigns(results)).at(0).choice.value_or(PortableRow{});
    };
    EXPECT_EQ(to_text(choice().parameters), "x=2");
    EXPECT_NEAR(choice().worst_loss, 0.1, 1e-9);
    results.campaigns[1].leaders = final_of(results.campaigns[1], {timed(1, 11), timed(2, 12)});
    EXPECT_EQ(to_text(choice().parameters), "x=1");
    EXPECT_EQ(choice().worst_loss, 0);
}

TEST(Ranking, ACampaignWithoutTrialsHasNoResultsYet) {
    const Campaign campaign = campaign_of({});
    EXPECT_TRUE(has(best_text({standing_of(campaign, {})}, {}), "none: no results yet"));
}

TEST(Portability, MatchesByValueWhereModelsListThemDifferently) {
    Results results;
    add_campaign(results, "A", {timed(1, 1), timed(2, 2)});
    add_campaign(results, "B", {timed(97, 5), timed(1, 4)});
    std::ranges::reverse(results.campaigns[1].info.parameters[0].values);
    const Portability found = portabilities(all_campaigns(results)).at(0);
    EXPECT_EQ(found.basis, Basis::provisional);
    EXPECT_EQ(to_text(found.choice.value_or(PortableRow{}).parameters), "x=2");
    results.campaigns[1].trials[0] = failed(97);
    EXPECT_FALSE(portabilities(all_campaigns(results)).at(0).choice);
}

}  // namespace tutti::detail::testing
