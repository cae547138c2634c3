#include "report/text/summary.h"

#include <gtest/gtest.h>

#include <cmath>

#include "made_results.h"
#include "report/analysis/comparison.h"
#include "report/analysis/failures.h"
#include "report/analysis/time_use.h"
#include "report/text/job_status.h"

namespace tutti::detail::testing {

TEST(Summary, TellsWinnerGainTiesFailuresAndFlags) {
    Results results{.job = {.verification = "compared with the baseline's outputs"}};
    Campaign& campaign = add_campaign(results, "GPU\x1b[2J",
                                      {timed(0, 4), timed(1, 1), timed(2, 1), timed(3, 0.1),
                                       failed(4, Status::compile_error, "note: a\nk.cu(3): error: bad\n")});
    campaign.leaders = final_of(campaign, {timed(0, 4), timed(1, 1, 0.04), timed(2, 1.02, 0.04), failed(3)});
    results.devices[0].flag = "20% slow";
    const std::string text = summary_text(results);
    for (const char* part : {"x=1\n", "1 ms (95% interval 0.97 to 1.03)", "4.00x over the baseline",
                             "1.02 ms with x=2", "1 compile_error, such as: k.cu(3): error: bad\n",
                             "x=3: wrong_result in the final", "baseline's outputs", "20% slow"}) {
        EXPECT_TRUE(has(text, part)) << part << " in\n" << text;
    }
    EXPECT_FALSE(has(text, "\x1b"));
    EXPECT_TRUE(has_winner(results));
}

TEST(Summary, SaysWhenNothingIsValid) {
    Results results;
    EXPECT_FALSE(has_winner(results));
    add_campaign(results, "GPU", {failed(0)});
    EXPECT_FALSE(has_winner(results));
    EXPECT_TRUE(has(summary_text(results), "no configuration is valid"));
}

TEST(Summary, AdviceFollowsWhatWasBusy) {
    Results results;
    results.apply(RunRecord{.ended_s = 10, .compile_slots = 4});
    Phases& phases = add_campaign(results, "GPU", {timed(0, 1)}).trials[0].measurement.phases;
    phases = {.compile_ms = 38'000, .benchmark_ms = 500};
    EXPECT_TRUE(has(summary_text(results), "compile slots busy 95%"));
    EXPECT_TRUE(has(advice(time_use(results)), "more cores or compile-only ranks"));
    phases = {.compile_ms = 4'000, .benchmark_ms = 9'000};
    EXPECT_TRUE(has(advice(time_use(results)), "the devices were the limit"));
    phases = {};
    EXPECT_TRUE(has(advice(time_use(results)), "would help little"));
}

TEST(Failures, MessagesThatDifferOnlyInNumbersAreOneGroup) {
    const Campaign campaign = campaign_of({failed(0, Status::crash, "out2[0] is 1"),
                                           failed(1, Status::wrong_result, "out3[0] is 1"),
                                           failed(2, Status::wrong_result, "out2[7] is -2.5e-03"),
                                           failed(3, Status::wrong_result, "out2[123] is 0x1f")});
    const std::vector<FailureGroup> groups = group_failures(campaign);
    ASSERT_EQ(groups.size(), 3U);
    EXPECT_EQ(groups[0].count, 2U);
    EXPECT_EQ(groups[0].example->point, Point{2});
}

TEST(JobStatus, TimeLeftComesFromThePaceOfTheLastRun) {
    Results results;
    results.apply(RunRecord{.id = 0});
    results.apply(RunRecord{.id = 1, .started_unix = 5000, .started_s = 100});
    Campaign& campaign = add_campaign(results, "GPU", {timed(0, 1), timed(1, 1), timed(2, 1)});
    campaign.info.planned = 13;
    campaign.trials[1].finished_s = 104;
    campaign.trials[2].finished_s = 108;
    const JobStatus running = job_status(results, true, 5010);
    EXPECT_EQ(running.state, "running");
    EXPECT_DOUBLE_EQ(running.elapsed_s, 110);
    EXPECT_DOUBLE_EQ(running.time_left_s, 50);
    EXPECT_EQ(job_status(results, false, 9000).state, "killed");
    EXPECT_DOUBLE_EQ(job_status(results, false, 9000).time_left_s, 40);
    results.runs[1].state = RunRecord::State::stopped;
    EXPECT_EQ(job_status(results, false, 9000).state, "stopped");
    results.runs[1].state = RunRecord::State::done;
    EXPECT_EQ(job_status(results, false, 9000).time_left_s, 0);
}

TEST(JobStatus, GivesEachDevicesShareAndLatestDrift) {
    Results results;
    add_campaign(results, "A", {timed(0, 1), timed(1, 1), timed(2, 1)}).drift = {{.at_s = 9, .ratio = 1.2},
                                                                                 {.at_s = 1}};
    add_campaign(results, "B", {timed(0, 1)});
    const std::vector<DeviceShare> shares = device_shares(results);
    EXPECT_DOUBLE_EQ(shares[0].share, 0.75);
    EXPECT_DOUBLE_EQ(shares[0].drift, 1.2);
    EXPECT_TRUE(std::isnan(shares[1].drift));
}

TEST(Comparison, SeparatesRealDifferencesFromNoise) {
    const Campaign a = campaign_of(
        {timed(0, 1), timed(1, 2, 0.2), timed(2, 3), timed(3, 4), timed(4, 5), timed(5, 6, 0), timed(6, 9)});
    Campaign b = campaign_of(
        {timed(0, 1.5), timed(1, 2.1, 0.2), timed(2, 1.2), failed(3), timed(4, 7), timed(5, 6.03, 0)});
    // One sample borrows the campaign's noise, which its second configuration makes large.
    b.trials[4].measurement.samples_ms.resize(1);
    const Comparison result = compare(a, b, {.top = 2});
    EXPECT_EQ(result.verdicts, (std::array<std::uint64_t, 4>{1, 1, 3, 0}));
    EXPECT_EQ(result.fail_only_in_b, 1U);
    EXPECT_EQ(result.winners.value_or(Difference{}).verdict, NoiseVerdict::a_faster);
    EXPECT_EQ(result.a_winner_in_b.value_or(Entry{}).time_ms, 1.5);
    ASSERT_EQ(result.largest.size(), 2U);
    EXPECT_EQ(xs_of({result.largest[0].a, result.largest[1].a}), (Xs{2, 0}));

    b.trials[4].measurement.time_ms = 50;
    EXPECT_EQ(compare(a, b, {}).verdicts, (std::array<std::uint64_t, 4>{2, 1, 2, 0}));
    for (Trial& trial : b.trials) trial.measurement.samples_ms.clear();
    EXPECT_EQ(compare(a, b, {}).verdicts, (std::array<std::uint64_t, 4>{0, 0, 1, 4}));
}

TEST(Comparison, PairsByModelAndProblem) {
    Results a;
    Results b;
    for (const std::int64_t width : {1, 2}) {
        for (const char* device : {"A", "B"}) add_campaign(a, device, {}, width);
        for (const char* device : {"B", "A"}) add_campaign(b, device, {}, 3 - width);
    }
    const std::vector<CampaignPair> pairs = pair_campaigns(all_campaigns(a), all_campaigns(b));
    ASSERT_EQ(pairs.size(), 4U);
    for (const auto& [one, other] : pairs) EXPECT_EQ(title_of(one->info), title_of(other->info));
}

}  // namespace tutti::detail::testing
