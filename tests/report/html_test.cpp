#include <gtest/gtest.h>

#include <cmath>
#include <random>

#include "made_results.h"
#include "report/analysis/effects.h"
#include "report/html/html_report.h"

namespace tutti::detail::testing {

TEST(Effects, NoiseWithManyValuesDoesNotLookImportant) {
    Campaign campaign = campaign_of({});
    campaign.info.parameters.push_back({"tile", {std::int64_t{8}, std::int64_t{2}}});
    campaign.info.parameters.push_back({"fixed", {true}});
    std::mt19937 random(3);
    for (std::uint32_t k = 0; k < 400; ++k) {
        campaign.trials.push_back(timed(0, (1 + k % 2) * (1 + random() % 1000 / 1000.0)));
        campaign.trials.back().point = {k / 4, k % 2, 0};
    }
    const std::vector<Effect> effects = parameter_effects(campaign.info, Series(campaign, Objective{}));
    ASSERT_EQ(effects.size(), 2U);
    EXPECT_EQ(effects[0].parameter, 1U);
    EXPECT_NEAR(effects[0].share, 0.75, 0.05);
    EXPECT_EQ(effects[0].levels, (Xs{1, 0}));
    EXPECT_LT(effects[1].share, 0.02);
}

TEST(HtmlReport, DrawsDegenerateCampaignsWithFiniteNumbers) {
    Results results;
    EXPECT_TRUE(has(html_report(results, {}), "0 configurations"));
    add_campaign(results, "none", {});
    add_campaign(results, "failed", {failed(0)});
    add_campaign(results, "one", {timed(0, 1)});
    add_campaign(results, "equal", {timed(0, 1), timed(1, 1)});
    add_campaign(results, "extreme", {timed(0, 0), timed(1, 1e30)});
    Campaign& campaign = add_campaign(results, "two objectives", {timed(0, 1), timed(1, 2)});
    campaign.info.objectives = {{"error"}, {"time_ms"}};
    campaign.trials[0].measurement.error = 1e-3;
    campaign.trials[1].measurement.error = 0;
    const std::string page = html_report(results, all_campaigns(results));
    const std::string body = page.substr(page.find("<main>"), page.find("</main>") - page.find("<main>"));
    EXPECT_TRUE(has(body, "2 configurations that no other beats in both objectives"));
    EXPECT_FALSE(has(body, "nan"));
    EXPECT_FALSE(has(body, "inf"));
}

TEST(HtmlReport, LeavesOutDetailsRatherThanGrow) {
    Results results;
    std::vector<Trial> trials{timed(0, 1)};
    for (std::uint32_t x = 1; x <= 20; ++x)
        trials.push_back(failed(x, Status::crash, std::string(x, 'a') + "\n" + std::string(3000, 'b')));
    for (std::int64_t width = 1; width <= 150; ++width) add_campaign(results, "GPU", trials, width);
    const std::string page = html_report(results, all_campaigns(results));
    EXPECT_LT(page.size(), 5'000'000U);
    EXPECT_TRUE(has(page, "of 150 campaigns in detail"));
    EXPECT_TRUE(has(page, "width=150"));
}

}  // namespace tutti::detail::testing
