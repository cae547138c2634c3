#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "core/statistics.h"
#include "made_results.h"
#include "report/analysis/bars.h"
#include "report/analysis/comparison.h"
#include "report/analysis/selection.h"
#include "report/analysis/time_use.h"
#include "report/export/c_syntax.h"
#include "report/export/header_export.h"
#include "report/html/html_report.h"
#include "report/text/job_status.h"
#include "report/text/summary.h"

namespace tutti::detail::testing {
namespace {

/// With noise of about 5%, which has a long tail as timings do.
Trial sampled(std::uint32_t x, double time_ms, std::size_t count, std::mt19937& random) {
    std::lognormal_distribution<double> noise(-2.5, 0.6);
    Trial trial{.point = {x}};
    for (std::size_t k = 0; k < count; ++k)
        trial.measurement.samples_ms.push_back(time_ms * (1 + noise(random)));
    trial.measurement.time_ms = estimate(trial.measurement.samples_ms).median;
    return trial;
}

/// The gains of 200 campaigns, in which all but the baseline are `speed` times as fast as it is.
std::vector<Gain> simulated_gains(std::uint32_t configurations, std::size_t samples, double speed) {
    std::mt19937 random(11);
    std::vector<Gain> gains;
    Campaign campaign = campaign_of({});
    for (int round = 0; round < 200; ++round) {
        campaign.trials.clear();
        for (std::uint32_t x = 0; x < configurations; ++x)
            campaign.trials.push_back(sampled(x, x == 0 ? speed : 1, samples, random));
        gains.push_back(rank(campaign).gain);
    }
    return gains;
}

/// The summary, the report and the header.
std::vector<std::string> all_texts(const Results& results) {
    return {summary_text(results), html_report(results, all_campaigns(results)),
            lookup_header(results, all_campaigns(results), "k")};
}

std::string json_of(const Campaign& campaign) { return best_json({standing_of(campaign)}, {}); }

TEST(Gain, TheLuckiestOfEqualProgramsHasNone) {
    for (const auto& [configurations, samples] : {std::pair(4, 20), {6, 6}, {60, 5}, {30, 30}}) {
        const auto claims = std::ranges::count(simulated_gains(configurations, samples, 1),
                                               Gain::Verdict::better, &Gain::verdict);
        EXPECT_LE(claims, 2) << configurations << " configurations of " << samples << " samples";
    }
}

TEST(Gain, ARealOneIsFoundAndLiesInItsInterval) {
    const std::vector<Gain> gains = simulated_gains(6, 20, 1.2);
    EXPECT_GE(std::ranges::count(gains, Gain::Verdict::better, &Gain::verdict), 190);
    EXPECT_GE(std::ranges::count_if(gains, [](const Gain& one) { return one.low < 1.2 && 1.2 < one.high; }),
              190);
}

TEST(Gain, IsNoneEverywhereWhenTheBaselineIsTied) {
    Results results;
    const Campaign& campaign = add_campaign(results, "GPU", {timed(0, 1.1, 0.2), timed(1, 1, 0.2)});
    for (const std::string& text : all_texts(results)) {
        EXPECT_TRUE(has(text, "tied with the baseline")) << text;
        EXPECT_FALSE(has(text, "1.10x") || has(text, "1.10×"));
    }
    EXPECT_TRUE(has(json_of(campaign), R"("gain": 1.1,)"));
    EXPECT_TRUE(has(json_of(campaign), R"("gain_verdict": "none")"));
}

TEST(Gain, ShowsItsIntervalOrThatItHasNone) {
    Results results;
    Campaign& campaign = add_campaign(results, "GPU", {timed(0, 2, 0.04), timed(1, 1, 0.04)});
    for (const std::string& text : all_texts(results))
        EXPECT_TRUE(has(text, "95% interval 1.86 to 2.15")) << text;
    for (Trial& trial : campaign.trials) trial.measurement.samples_ms.resize(3);
    EXPECT_EQ(rank(campaign).gain.verdict, Gain::Verdict::unknown);
    EXPECT_TRUE(has(summary_text(results), "noise unknown"));
    EXPECT_FALSE(has(summary_text(results), "95%"));
}

TEST(Gain, OneProgramIsTiedWithItselfWhateverItsSamplesSay) {
    Campaign campaign = campaign_of({timed(0, 1.2), timed(1, 1)});
    campaign.leaders = final_of(campaign, campaign.trials);
    EXPECT_EQ(rank(campaign).gain.verdict, Gain::Verdict::better);
    for (Trial& entry : campaign.leaders.entries)
        entry.measurement.extras = {{"program_id", std::string("a")}};
    EXPECT_EQ(rank(campaign).gain.verdict, Gain::Verdict::none);
    EXPECT_EQ(xs_of(rank(campaign).tied), Xs{0});
}

TEST(Gain, IsNoneIfTimesMoveAsMuchBetweenMeasurements) {
    const std::vector<Trial> final{timed(0, 8), timed(1, 5), timed(2, 8), timed(3, 8)};
    Campaign moving = campaign_of({timed(0, 5), timed(1, 5), timed(2, 5), timed(3, 8)});
    moving.leaders = final_of(moving, final);
    EXPECT_EQ(rank(moving).gain.verdict, Gain::Verdict::none);
    EXPECT_EQ(xs_of(rank(moving).tied), Xs{0});
    moving.trials[1] = timed(1, 3);
    EXPECT_EQ(rank(moving).gain.verdict, Gain::Verdict::better);
    // Neither a change of pace for all nor one stray result says anything against the final.
    Campaign steady = campaign_of({timed(0, 16), timed(1, 10), timed(2, 16), timed(3, 9)});
    steady.leaders = final_of(steady, final);
    EXPECT_EQ(rank(steady).gain.verdict, Gain::Verdict::better);
}

TEST(Gain, AFilteredWinnerMayBeWorseThanTheBaseline) {
    const Campaign campaign = campaign_of({timed(0, 1), timed(1, 2)});
    const Standing standing = standing_of(campaign, {.filter = where_filter(campaign, "x == 1")});
    EXPECT_TRUE(has(best_text({standing}, {}), "none: 0.50x as good as the baseline"));
}

TEST(Evidence, WeaknessCautionAndAuditShowEverywhere) {
    Results results{.job = {.verification = "compared with the expected values"}};
    Campaign& campaign = add_campaign(results, "GPU", {timed(0, 4), timed(1, 1), timed(2, 2)});
    EXPECT_FALSE(has(summary_text(results), "Audit"));
    campaign.leaders = final_of(campaign, campaign.trials);
    campaign.leaders.entries[1].measurement.extras = {{"audit_launches", std::int64_t{300}},
                                                      {"sanitized", std::string("memcheck")}};
    EXPECT_TRUE(has(summary_text(results), "verified on 300 launches"));
    campaign.info.notes = {{"weak y", std::string("for y, zeros would pass")},
                           {"tolerance y", std::string("rtol 0.125")},
                           {"caution", std::string("wrong at n=7")},
                           {"input /a.h", std::string("secret")},
                           {"ended by", std::string("time_limit")}};
    std::vector<std::string> texts = all_texts(results);
    texts.back() = json_of(campaign);
    for (const std::string& text : texts) {
        for (const char* part :
             {"zeros would pass", "rtol 0.125", "wrong at n=7", "300", "memcheck", "time_limit"})
            EXPECT_TRUE(has(text, part)) << part << " in\n" << text;
        EXPECT_FALSE(has(text, "secret") || has(text, "verified on"));
    }
    EXPECT_TRUE(has(texts[0], "WEAK: compared with the expected values"));
    EXPECT_TRUE(has(all_texts(results).back(), "zeros would pass"));

    const std::string other =
        best_text({standing_of(campaign, {.filter = where_filter(campaign, "x == 2")})}, {});
    EXPECT_TRUE(has(other, "not audited"));
    EXPECT_FALSE(has(other, "300") || has(other, "wrong at n=7") || has(other, "memcheck"));
}

TEST(Evidence, AFinalOfAuditsAloneIsNotOutOfDate) {
    Campaign campaign = campaign_of({timed(0, 4), timed(1, 1)});
    campaign.leaders = {.entries = {timed(1, 1)}, .notes = {{"timed", false}}};
    EXPECT_EQ(basis_text(standing_of(campaign)), "provisional: no final has run");
}

TEST(Bars, WhatIsSometimesWrongWinsNoCampaign) {
    Results results;
    Trial racy = failed(1);
    add_campaign(results, "A", {timed(0, 4), racy});
    add_campaign(results, "A", {timed(0, 4), timed(1, 1), timed(2, 2)}, 64);
    Campaign& reversed = add_campaign(results, "B", {timed(98, 1), timed(1, 2)});
    std::ranges::reverse(reversed.info.parameters[0].values);
    reversed.leaders = final_of(reversed, reversed.trials);
    EXPECT_EQ(xs_of(rank(ready_for_ranking(std::make_shared<Results>(results))->campaigns[1]).leaders),
              Xs{1});

    results.campaigns[0].trials[1].measurement.extras = {{"sometimes_wrong", true}};
    const auto barred = ready_for_ranking(std::make_shared<Results>(results));
    EXPECT_EQ(xs_of(rank(barred->campaigns[1]).leaders), Xs{2});
    EXPECT_EQ(xs_of(rank(barred->campaigns[2]).leaders), Xs{1});
    EXPECT_TRUE(has(summary_text(*barred), "x=1: right only sometimes on A (cuda), width=1024"));
    EXPECT_FALSE(has(summary_text(*barred), "out of date"));
    EXPECT_EQ(ready_for_ranking(barred), barred);
}

TEST(Drift, AFilterOfBestSeesTheTimeThatBestShows) {
    Campaign campaign = campaign_of({timed(0, 1.2)});
    campaign.trials[0].drift = 1.5;
    EXPECT_NE(rank(campaign, query_for(campaign, {.where = "time_ms < 1"}, {})).winner(), nullptr);
}

TEST(Advice, SpeaksOfGpusOnlyWhereOneWorked) {
    for (const double compile_s : {0, 9}) {
        for (const double benchmark_s : {0, 9}) {
            const std::string text =
                advice({.compile_s = compile_s, .benchmark_s = benchmark_s, .slot_s = 10, .device_s = 10});
            EXPECT_FALSE(has(text, "GPU") || has(text, "compile-only")) << text;
        }
    }
}

TEST(JobStatus, TheRateCoversAllRuns) {
    Results results;
    results.apply(RunRecord{.id = 0, .ended_s = 9});
    results.apply(RunRecord{.id = 1, .state = RunRecord::State::stopped, .started_s = 9, .ended_s = 10});
    add_campaign(results, "GPU", {timed(0, 1), timed(1, 1)}).info.planned = 6;
    const JobStatus status = job_status(results, false, 0);
    EXPECT_DOUBLE_EQ(status.rate, 0.2);
    EXPECT_DOUBLE_EQ(status.time_left_s, 20);
}

TEST(Comparison, TellsAnotherKernelFromAnotherVersion) {
    const auto job = [](const char* name, const char* source, const std::string& output,
                        const char* expected) {
        return Results{.job = {.kernel_name = name,
                               .sources = {{"k.cu", source}},
                               .fingerprint = {{"the verification of " + output, expected}}}};
    };
    const Results first = job("blur", "old", "y", "1");
    EXPECT_EQ(kernel_difference(first, job("image::blur<float>", "new", "y", "1")), "");
    EXPECT_EQ(kernel_difference(first, job("blur", "old", "y", "2")), "");
    EXPECT_EQ(kernel_difference(first, Results{.job = {.kernel_name = "blur"}}), "");
    EXPECT_TRUE(has(kernel_difference(first, job("sharpen", "old", "y", "1")), "'sharpen'"));
    EXPECT_TRUE(has(kernel_difference(first, job("blur", "new", "y", "2")), "expected of 'y'"));
    EXPECT_TRUE(has(kernel_difference(first, job("blur", "new", "z", "1")), "no argument in common"));
}

TEST(LookupHeader, TextCannotEndAComment) { EXPECT_EQ(c_comment("a*/b/*\n?\?/"), "/* a* /b/ *_? ?/ */"); }

}  // namespace
}  // namespace tutti::detail::testing
