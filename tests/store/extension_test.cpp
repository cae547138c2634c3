#include <gtest/gtest.h>

#include <cmath>
#include <filesystem>

#include "store/extras.h"
#include "store/sample_results.h"
#include "store/store.h"
#include "support/scratch.h"

namespace tutti::detail::testing {
namespace {

Results saved_and_loaded(const Results& results) {
    const Scratch scratch;
    save_results(scratch.path("r.h5"), results, false);
    return load_results(scratch.path("r.h5"));
}

TEST(Extras, NotesMarksAndAttachmentsSurviveTheFile) {
    const Results results = results_of(version_2_records());
    EXPECT_EQ(bytes_of(saved_and_loaded(results)), bytes_of(results));
}

TEST(Extras, KeepTheirTypesInLongSparseColumnsUnderAnyName) {
    Results results = results_of(sample_records());
    const std::vector<Value> numbers{std::int64_t{-7}, 7.0, false, not_measured, HUGE_VAL};
    const std::vector<Value> others{std::string(), awkward_text, std::int64_t{INT64_MIN}, 0.1, true};
    for (std::uint32_t k = 0; k < 3000; ++k) {
        Trial trial = sample_trial(k);
        if (k % 7 == 0)
            trial.measurement.extras = {
                {"", numbers[k % 5]}, {"block", others[k % 5]}, {".", 1.0}, {"estimate", 2.0}};
        trial.measurement.estimate = k % 11 == 0;
        results.apply(std::move(trial));
    }
    EXPECT_TRUE(bytes_of(saved_and_loaded(results)) == bytes_of(results));
}

TEST(Extras, AreQuantitiesUnlessAMetricHasTheName) {
    const CampaignRecord info = results_of(sample_records()).campaigns[0].info;
    Trial trial = sample_trial(0);
    trial.measurement.extras = {
        {"launches", std::int64_t{300}}, {"bound", std::string("memory")}, {"GFLOP/s", 1.0}};
    EXPECT_EQ(quantity(info, trial, "launches"), 300);
    EXPECT_TRUE(std::isnan(quantity(info, trial, "bound")));
    EXPECT_EQ(quantity(info, trial, "GFLOP/s"), 100);
    EXPECT_EQ(measured_quantity(trial.measurement, "launches"), 300);
    EXPECT_EQ(measured_quantity(trial.measurement, "absent"), std::nullopt);
}

TEST(Extras, AFinalistShowsThoseOfBothItsMeasurements) {
    Campaign campaign = results_of(version_2_records()).campaigns[0];
    campaign.leaders.entries[0].measurement.extras.emplace_back("bound", std::string("compute"));
    const CampaignExtras extras(campaign);
    EXPECT_EQ(*extras.find(campaign.trials[4], "audited"), Value(std::int64_t{300}));
    EXPECT_EQ(*extras.find(campaign.leaders.entries[0], "limit_s"), Value(std::int64_t{3}));
    EXPECT_EQ(to_text(*extras.find(campaign.trials[4], "bound")), "memory");
    EXPECT_EQ(to_text(*extras.find(campaign.leaders.entries[0], "bound")), "compute");
    EXPECT_TRUE(extras.of(campaign.trials[1]).empty());
}

TEST(Replacement, TakesOverTheRowEndsItsAttemptAndOutdatesTheFinals) {
    Results results = results_of(sample_records());
    Trial later = sample_trial(1);
    later.measurement = {Status::wrong_result, "in 3 of 300 launches"};
    results.apply(Attempt{0, later.point});
    results.apply(Replacement{later});
    const Campaign& campaign = results.campaigns[0];
    ASSERT_EQ(campaign.trials.size(), 4);
    EXPECT_EQ(campaign.trials[1].measurement.status, Status::wrong_result);
    EXPECT_EQ(campaign.attempts.size(), 1);
    EXPECT_LT(campaign.leaders.trials_seen, campaign.trials.size());
    EXPECT_LT(campaign.portability.trials_seen, campaign.trials.size());
}

TEST(Replacement, FindsRowsThatWereAddedOrMovedSinceTheLastOne) {
    Results results = results_of(sample_records());
    std::vector<Trial>& trials = results.campaigns[0].trials;
    const auto replace = [&](std::uint32_t number, double time_ms) {
        Trial later = sample_trial(number);
        later.measurement.time_ms = time_ms;
        results.apply(Replacement{later});
    };
    replace(4, 40);  // It has no row yet.
    results.apply(sample_trial(6));
    replace(6, 60);
    std::swap(trials[0], trials[4]);
    replace(4, 41);
    ASSERT_EQ(trials.size(), 6);
    EXPECT_EQ(trials[0].measurement.time_ms, 41);
    EXPECT_EQ(trials[4].measurement.time_ms, 2);
    EXPECT_EQ(trials[5].measurement.time_ms, 60);
}

TEST(Outside, ALaterCampaignRecordReplacesAllOfIt) {
    Results results = results_of(version_2_records());
    CampaignRecord info = results.campaigns[0].info;
    info.outside = {{9, 9, 9, 9}};
    EXPECT_THROW(results.apply(info), InputError);
    info.outside.clear();
    results.apply(info);
    EXPECT_TRUE(saved_and_loaded(results).campaigns[0].info.outside.empty());
}

TEST(Attachments, TheSameOneIsWrittenOnce) {
    const Scratch scratch;
    const auto store = open_store(scratch.path("r.h5"), false);
    for (int k = 0; k < 3; ++k) store->append(Attachment{"binary", std::string(10'000, 'x')});
    store->flush();
    EXPECT_LT(std::filesystem::file_size(scratch.path("r.h5.journal")), 11'000);
    store->append(Attachment{"binary", "other"});
    store->flush();
    EXPECT_EQ(load_results(scratch.path("r.h5")).attachments.at("binary"), "other");
}

TEST(ManyCampaigns, ShareWhatIsAlikeAndLoadAsTheyWere) {
    constexpr std::uint32_t count = 100;
    Results results = results_of(version_2_records());
    for (std::uint32_t id = 1; id < count; ++id) {
        CampaignRecord info = results.campaigns[0].info;
        info.id = id;
        info.problem_size = {id};
        results.apply(info);
        for (const std::uint32_t number : {0U, id % 11 + 1}) {
            Trial trial = sample_trial(number);
            trial.campaign = id;
            trial.measurement.time_ms = id + number;
            if (id % 3 == 0) trial.measurement.extras = {{"launches", std::int64_t{id}}};
            results.apply(trial);
        }
    }
    const Scratch scratch;
    save_results(scratch.path("r.h5"), results, false);
    EXPECT_TRUE(bytes_of(load_results(scratch.path("r.h5"))) == bytes_of(results));
    EXPECT_LT(std::filesystem::file_size(scratch.path("r.h5")), count * 10'000);

    // Without its seal, as after an edit, the file is read from its groups.
    const auto load_unsealed = [&] {
        const std::string bytes = read_file(scratch.path("r.h5"));
        return load_results(scratch.write("edited.h5", bytes.substr(0, bytes.rfind("tutti checksum "))));
    };
    EXPECT_TRUE(bytes_of(load_unsealed()) == bytes_of(results));

    // The first keeps the campaigns of the file before, and the second changes one.
    Trial later = sample_trial(5);
    later.campaign = 1;
    for (const Record& record : {Record(RunRecord{.id = 1}), Record(later)}) {
        const auto store = open_store(scratch.path("r.h5"), false);
        store->append(record);
        store->snapshot();
        results.apply(record);
        EXPECT_TRUE(bytes_of(load_results(scratch.path("r.h5"))) == bytes_of(results));
        EXPECT_TRUE(bytes_of(load_unsealed()) == bytes_of(results));
    }
}

}  // namespace
}  // namespace tutti::detail::testing
