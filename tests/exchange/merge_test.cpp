#include "exchange/merge.h"

#include <gtest/gtest.h>

#include <algorithm>

#include "exchange/export.h"
#include "exchange/import.h"
#include "store/sample_results.h"
#include "support/scratch.h"

namespace tutti::detail::testing {
namespace {

class Merge : public ::testing::Test {
protected:
    std::string refusal() {
        return input_error_of([&] { merge_into(first, second, "b.h5"); });
    }
    Status verdict_of_final(const Point& point) const {
        const std::vector<Trial>& entries = first.campaigns[0].leaders.entries;
        return entries.at(std::ranges::find(entries, point, &Trial::point) - entries.begin())
            .measurement.status;
    }

    Results first = results_of(sample_records());
    Results second = first;
};

TEST_F(Merge, NamesWhatDiffersInTheFingerprint) {
    second.job.fingerprint = {{"source blur.cu", "abc"}, {"options", "other"}, {"header a.h", "new"}};
    EXPECT_EQ(refusal(),
              "b.h5: cannot be merged with the files before it: the jobs differ in header a.h, options");
}

TEST_F(Merge, NamesAnotherCompiler) {
    second.campaigns[0].info.compiler = "NVRTC 13.0";
    EXPECT_NE(refusal().find("'NVRTC 13.0', not 'NVRTC 12.4'"), std::string::npos);
}

TEST_F(Merge, RefusesAnotherLibrary) {
    first.campaigns[0].info.notes = {{"input 1", std::string("old")}};
    second.campaigns[0].info.notes = {{"input 1", std::string("new")}};
    EXPECT_NE(refusal().find("a library or header"), std::string::npos);
}

TEST_F(Merge, NamesAnotherCacheMode) {
    second.job.cold_cache = false;
    EXPECT_NE(refusal().find("cache mode is 'warm', not 'cold'"), std::string::npos);
}

TEST_F(Merge, AFailureInTheLaterSearchOrFinalBarsAConfiguration) {
    second.campaigns[0].trials[1].measurement = {Status::crash, "signal 11"};
    second.campaigns[0].portability.entries[0].measurement = {Status::wrong_result, "at n=1000"};
    merge_into(first, second, "b.h5");
    EXPECT_EQ(verdict_of_final(sample_trial(0).point), Status::ok);
    EXPECT_EQ(verdict_of_final(sample_trial(1).point), Status::crash);
    EXPECT_EQ(first.campaigns[0].portability.entries.at(0).measurement.status, Status::wrong_result);
}

TEST_F(Merge, AnotherProblemFollowsOnTheClockWithItsOwnDevices) {
    set_value(second.campaigns[0].info.constants, "n", std::int64_t{1024});
    second.devices[1].info.uuid = "uuid-2";
    merge_into(first, second, "b.h5");
    const Trial& trial = first.campaigns.at(1).trials.at(1);
    EXPECT_EQ(trial.campaign, 1);
    EXPECT_EQ(first.devices.at(trial.device).info.uuid, "uuid-2");
    EXPECT_EQ(first.devices.size(), 3);
    EXPECT_EQ(trial.finished_s, 12.5 + 1.5);
    EXPECT_EQ(first.runs.at(1).ended_s, 25);
}

TEST_F(Merge, KeepsExtrasNotesMarksAndAttachments) {
    second = results_of(version_2_records());
    first.job.notes = {{"rtol", 0.5}};
    first.attachments["empty"] = "not at all";
    merge_into(first, second, "b.h5");
    const Campaign& campaign = first.campaigns[0];
    EXPECT_EQ(quantity(campaign.info, campaign.trials.at(4), "limit_s"), 3);
    EXPECT_TRUE(campaign.trials.at(5).measurement.estimate);
    EXPECT_EQ(first.job.notes, (NamedValues{{"rtol", 0.5}, {"warning", awkward_text}}));
    EXPECT_EQ(campaign.info.notes, second.campaigns[0].info.notes);
    EXPECT_EQ(first.devices.at(1).notes, second.devices[1].notes);
    EXPECT_EQ(first.runs.at(1).notes, second.runs[0].notes);
    EXPECT_EQ(first.attachments.at("winner.cubin"), awkward_text);
    EXPECT_EQ(first.attachments.at("empty"), "not at all");
}

TEST_F(Merge, AnEstimateYieldsToAMeasurementInEitherFile) {
    first.campaigns[0].trials[0].measurement = {.time_ms = 0.1, .estimate = true};
    second.campaigns[0].trials[1].measurement = {
        .status = Status::timeout, .message = "foreseen", .estimate = true};
    merge_into(first, second, "b.h5");
    const Campaign& campaign = first.campaigns[0];
    EXPECT_EQ(campaign.trials[0].measurement.time_ms, 2);
    EXPECT_EQ(campaign.trials[1].measurement.time_ms, 3);
    EXPECT_EQ(verdict_of_final(sample_trial(1).point), Status::ok);
    EXPECT_LT(campaign.leaders.trials_seen, campaign.trials.size());
}

TEST_F(Merge, ARowStaysOutsideUnlessSomeFileHasItInside) {
    second.apply(sample_trial(4));
    first.campaigns[0].info.outside = {sample_trial(0).point, sample_trial(1).point};
    second.campaigns[0].info.outside = {sample_trial(1).point, sample_trial(3).point, sample_trial(4).point};
    merge_into(first, second, "b.h5");
    EXPECT_TRUE(std::ranges::is_permutation(first.campaigns[0].info.outside,
                                            std::vector{sample_trial(1).point, sample_trial(4).point}));
}

TEST_F(Merge, KeepsTheMarkOfWhatIsSometimesWrong) {
    const Measurement racy{
        .status = Status::wrong_result, .message = "once", .extras = {{"sometimes_wrong", true}}};
    first.campaigns[0].trials[1].measurement = {Status::timeout, "slow"};
    first.campaigns[0].leaders.entries[0].measurement = {Status::timeout, "slow"};
    second.campaigns[0].trials[1].measurement = racy;
    merge_into(first, second, "b.h5");
    EXPECT_EQ(first.campaigns[0].trials[1].measurement.extras, racy.extras);
    EXPECT_EQ(first.campaigns[0].leaders.entries[0].measurement.extras, racy.extras);
}

TEST(Export, CorrectsForDriftAndShowsAFailureInTheFinal) {
    Results results = results_of(sample_records());
    results.campaigns[0].leaders.entries[0].measurement = {Status::out_of_bounds, "at n=1000"};
    for (const auto write : {write_t4, write_kernel_tuner_cache}) {
        const Scratch scratch;
        std::FILE* file = std::fopen(scratch.path("out.json").c_str(), "w");
        write(results, results.campaigns[0], file);
        ASSERT_EQ(std::fclose(file), 0);
        const std::vector<Trial> trials = read_any_results(scratch.path("out.json")).campaigns.at(0).trials;
        ASSERT_EQ(trials.size(), 4);
        EXPECT_EQ(trials[0].measurement.time_ms, 2 / 1.25);
        EXPECT_EQ(trials[1].measurement.status, Status::out_of_bounds);
    }
}

}  // namespace
}  // namespace tutti::detail::testing
