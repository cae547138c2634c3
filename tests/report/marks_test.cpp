#include <gtest/gtest.h>

#include <cmath>

#include "report/analysis/comparison.h"
#include "report/analysis/portability.h"
#include "report/analysis/selection.h"
#include "report/made_results.h"
#include "report/text/best.h"

// Estimates, rows outside a narrowed space, and extras.

namespace tutti::detail::testing {
namespace {

Trial estimated(std::uint32_t x, double time_ms) {
    Trial trial = timed(x, time_ms);
    trial.measurement.estimate = true;
    return trial;
}

TEST(Marks, NeitherAnEstimateNorAnOutsideRowIsListed) {
    Campaign campaign = campaign_of({timed(0, 9), timed(1, 1), estimated(2, 2), timed(3, 3)});
    campaign.info.outside = {{1}};
    EXPECT_EQ(xs_of(rank(campaign, {.top = 10}).leaders), (Xs{3, 0}));
    EXPECT_TRUE(has(best_text({standing_of(campaign)}, {}), "1 outside the current space, 1 estimate"));
    campaign.info.objectives = {{"time_ms"}, {"time_ms", true}};
    EXPECT_EQ(xs_of(pareto_front(campaign)), (Xs{3, 0}));
}

TEST(Marks, AnEstimatedBaselineGivesNoGain) {
    EXPECT_TRUE(std::isnan(rank(campaign_of({estimated(0, 9), timed(1, 1)})).gain.ratio));
}

TEST(Marks, TheBaselineDoesNotWinAFinalWhoseLeadersFellOutside) {
    Campaign campaign = campaign_of({timed(0, 9), timed(1, 1), timed(2, 2)});
    campaign.leaders = final_of(campaign, {timed(0, 9), timed(1, 1)});
    campaign.info.outside = {{1}};
    const Ranking ranking = rank(campaign);
    EXPECT_EQ(xs_of(ranking.leaders), Xs{2});
    EXPECT_EQ(ranking.basis, Basis::provisional);
}

TEST(Marks, ALeaderThatIsReplacedByAFailureNoLongerWins) {
    Results results;
    Campaign& campaign = add_campaign(results, "GPU", {timed(0, 9), timed(1, 1), timed(2, 2)});
    campaign.leaders = final_of(campaign, {timed(1, 1), timed(2, 2)});
    results.apply(Replacement{failed(1)});
    EXPECT_EQ(xs_of(rank(campaign).leaders), Xs{2});
}

TEST(Marks, PortabilityAndComparisonsLeaveThemOut) {
    Results results;
    add_campaign(results, "A", {timed(0, 9), timed(1, 1), timed(2, 1), timed(3, 2)});
    add_campaign(results, "B", {timed(0, 1), timed(1, 1), estimated(2, 1), timed(3, 2)}).info.outside = {{1}};
    const std::vector<Portability> portable = portabilities(all_campaigns(results));
    EXPECT_EQ(to_text(portable.at(0).choice.value_or(PortableRow{}).parameters), "x=3");
    EXPECT_EQ(compare(results.campaigns[0], results.campaigns[1], {}).fail_only_in_b, 0);
}

TEST(Marks, AFilterMayNameAnExtraThatOnlyAnotherCampaignHas) {
    const Campaign campaign = campaign_of({timed(0, 9)});
    EXPECT_FALSE(where_filter(campaign, "limit_s > 0", {"limit_s"})(campaign.trials[0]));
    EXPECT_ANY_THROW(where_filter(campaign, "limit_s > 0"));
}

}  // namespace
}  // namespace tutti::detail::testing
