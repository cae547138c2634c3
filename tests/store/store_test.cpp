#include "store/store.h"

#include <gtest/gtest.h>

#include <atomic>
#include <cmath>
#include <random>
#include <set>
#include <thread>

#include "store/sample_results.h"
#include "support/scratch.h"

namespace tutti::detail::testing {
namespace {

class StoreTest : public ::testing::Test {
protected:
    std::unique_ptr<Store> filled_store(bool overwrite = false) const {
        auto store = open_store(path, overwrite);
        for (const Record& record : sample_records()) store->append(record);
        store->flush();
        return store;
    }
    std::string stored() const { return bytes_of(load_results(path)); }
    std::size_t stored_trials() const { return load_results(path).campaigns.at(0).trials.size(); }
    std::string load_error() const {
        return input_error_of([&] { load_results(path); });
    }
    std::set<std::string> files() const {
        std::set<std::string> names;
        for (const auto& entry : std::filesystem::directory_iterator(scratch.path(""))) {
            names.insert(entry.path().filename());
        }
        return names;
    }

    Scratch scratch;
    std::string path = scratch.path("r.h5");
    std::string journal = path + ".journal";
    std::string sample = bytes_of(results_of(sample_records()));
};

TEST_F(StoreTest, EveryFieldSurvivesTheJournalAndTheSnapshot) {
    auto store = filled_store();
    EXPECT_EQ(stored(), sample);
    EXPECT_TRUE(has_writer(path));
    store->snapshot();
    EXPECT_EQ(stored(), sample);
    store.reset();
    EXPECT_FALSE(has_writer(path));
    EXPECT_EQ(files(), std::set<std::string>{"r.h5"});
}

TEST_F(StoreTest, ABackendThatThisBuildLacksSurvives) {
    const Backend unknown("of a later release");
    const auto store = open_store(path, false);
    for (Record& record : sample_records()) {
        if (auto* device = std::get_if<DeviceRecord>(&record)) device->info.model.backend = unknown;
        if (auto* campaign = std::get_if<CampaignRecord>(&record)) campaign->model.backend = unknown;
        store->append(record);
    }
    store->flush();
    EXPECT_EQ(load_results(path).campaigns.at(0).info.model.backend, unknown);
    store->snapshot();
    const Results results = load_results(path);
    EXPECT_EQ(results.campaigns.at(0).info.model.backend, unknown);
    EXPECT_EQ(results.devices.at(0).info.model.backend, unknown);
}

TEST_F(StoreTest, ColumnsLongerThanOneSlabSurvive) {
    Results results = results_of(sample_records());
    std::mt19937 random(1);
    for (std::int64_t value = 0; value < 300; ++value)
        results.campaigns[0].info.parameters[0].values.emplace_back(value);
    for (std::uint32_t k = 0; k < 35'000; ++k) {
        Trial trial = sample_trial(k);
        trial.point[0] = random() % 303;
        trial.measurement.samples_ms.assign(k == 7 ? 140'000 : random() % 3, static_cast<float>(k));
        results.apply(std::move(trial));
    }
    save_results(path, results, false);
    EXPECT_TRUE(stored() == bytes_of(results));
}

TEST_F(StoreTest, ResumesFromAJournalASnapshotOrBoth) {
    filled_store();
    for (std::uint32_t k = 4; k < 9; ++k) {
        const auto store = open_store(path, false);
        ASSERT_EQ(store->results().campaigns[0].trials.size(), k);
        store->append(sample_trial(k));
        if (k == 5) store->snapshot();
    }
    EXPECT_EQ(stored_trials(), 9);
}

TEST_F(StoreTest, AKillBetweenRenameAndJournalRemovalDoublesNothing) {
    auto store = filled_store();
    for (const std::size_t trials : {4, 6}) {
        const std::string absorbed = read_file(journal);
        store->snapshot();
        store.reset();
        write_file(journal, absorbed);
        EXPECT_EQ(stored_trials(), trials);
        store = open_store(path, false);
        store->append(sample_trial(4));
        store->append(sample_trial(5));
        store->flush();
        EXPECT_EQ(stored_trials(), trials + 2);
    }
}

TEST_F(StoreTest, OverwriteKeepsTheOldUntilItsFirstAppendAndNeverMixes) {
    filled_store()->snapshot();
    const std::string old_snapshot = read_file(path);
    open_store(path, true)->snapshot();
    EXPECT_EQ(stored(), sample);
    open_store(path, true)->append(JobRecord{.path = "new"});
    EXPECT_EQ(files(), std::set<std::string>{"r.h5.journal"});
    write_file(path, old_snapshot);  // As if killed before its removal.
    EXPECT_EQ(stored(), bytes_of({.job = {.path = "new"}}));
}

TEST_F(StoreTest, SavingOverAKilledJobMakesItsJournalObsolete) {
    filled_store();
    const std::string old_journal = read_file(journal);
    EXPECT_NE(input_error_of([&] { save_results(path, {}, false); }).find("--overwrite"), std::string::npos);
    save_results(path, {}, true);
    write_file(journal, old_journal);  // As if killed before its removal.
    EXPECT_EQ(stored(), bytes_of({}));
}

TEST_F(StoreTest, AJournalIsNeverJoinedToAnotherFile) {
    filled_store()->snapshot();
    open_store(path, false)->append(sample_trial(4));
    save_results(scratch.path("other.h5"), results_of(sample_records()), false);
    std::filesystem::rename(scratch.path("other.h5"), path);
    EXPECT_NE(load_error().find("does not belong"), std::string::npos);
    std::filesystem::remove(path);
    EXPECT_NE(load_error().find("which is missing"), std::string::npos);
}

TEST_F(StoreTest, LeftoversOfAKilledWriterAreCleaned) {
    filled_store();
    scratch.write("r.h5.partial", "half a snapshot");
    scratch.write("r.h5.lock", " (process 1 on node)");
    EXPECT_FALSE(has_writer(path));
    open_store(path, false);
    EXPECT_EQ(files(), std::set<std::string>{"r.h5.journal"});
}

TEST_F(StoreTest, ALinkLeadsToTheSameResultsAndLock) {
    std::filesystem::create_symlink("r.h5", scratch.path("link.h5"));
    const auto store = filled_store();
    EXPECT_TRUE(has_writer(scratch.path("link.h5")));
    EXPECT_EQ(bytes_of(load_results(scratch.path("link.h5"))), sample);
}

TEST_F(StoreTest, ARefusedRecordLeavesNoTrace) {
    const auto store = filled_store();
    CampaignRecord reordered = store->results().campaigns[0].info;
    std::swap(reordered.parameters[0].values[0], reordered.parameters[0].values[1]);
    const Point point = sample_trial(0).point;
    for (const Record& bad : std::vector<Record>{
             Trial{1, 0, point}, Trial{0, 2, point}, Trial{0, 0, {0}}, Trial{0, 0, {3, 0, 0, 0}},
             Trial{.point = point, .metrics = {1, 2, 3}}, RunRecord{.id = 2}, DriftSample{.device = 2},
             Final{.entries = {Trial{}}}, Attempt{}, reordered}) {
        EXPECT_THROW(store->append(bad), InputError);
    }
    store->flush();
    EXPECT_EQ(bytes_of(store->results()), sample);
    EXPECT_EQ(stored(), sample);
}

TEST_F(StoreTest, OlderTrialsLackAMetricThatWasAddedLater) {
    const auto store = filled_store();
    CampaignRecord wider = store->results().campaigns[0].info;
    wider.metrics.emplace_back("new");
    store->append(wider);
    store->snapshot();
    const Trial trial = load_results(path).campaigns[0].trials[1];
    EXPECT_EQ(quantity(wider, trial, "GFLOP/s"), 101);
    EXPECT_EQ(quantity(wider, trial, "time_ms"), 3);
    EXPECT_TRUE(std::isnan(quantity(wider, trial, "new")));
}

TEST_F(StoreTest, AReaderRacingAppendsAndSnapshotsSeesAGrowingPrefix) {
    const auto store = filled_store();
    std::atomic<std::size_t> flushed = 4;
    const std::jthread writer([&] {
        for (std::uint32_t k = 4; k < 64; ++k) {
            store->append(sample_trial(k));
            store->flush();
            ++flushed;
            if (k % 4 == 0) store->snapshot();
        }
    });
    for (std::size_t before = 0; before < 64;) {
        before = flushed;
        const std::vector<Trial> trials = load_results(path).campaigns.at(0).trials;
        ASSERT_GE(trials.size(), before);
        for (std::size_t k = 0; k < trials.size(); ++k) ASSERT_EQ(trials[k].finished_s, 0.5 + k);
    }
}

TEST_F(StoreTest, AFlippedBitAnywhereInTheSnapshotIsReported) {
    filled_store()->snapshot();
    const std::string whole = read_file(path);
    for (std::size_t place = 0; place < whole.size(); place += 401) {
        std::string bytes = whole;
        bytes[place] ^= static_cast<char>(1 << place % 8);
        write_file(path, bytes);
        ASSERT_NE(load_error().find("damaged"), std::string::npos) << place;
    }
}

TEST_F(StoreTest, RecoveryKeepsTrialsWhoseDeviceRecordIsLost) {
    filled_store();
    std::string bytes = read_file(journal);
    bytes.at(bytes.find("uuid-0")) ^= 1;
    write_file(journal, bytes);
    EXPECT_NE(load_error().find("tutti recover"), std::string::npos);
    const Results results = recover_results(path);
    EXPECT_EQ(results.campaigns.at(0).trials.size(), 4);
    EXPECT_EQ(results.devices.at(0).flag, "its record was lost");
    EXPECT_EQ(results.devices.at(1).info.uuid, "uuid-1");
}

}  // namespace
}  // namespace tutti::detail::testing
