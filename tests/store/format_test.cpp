#include <gtest/gtest.h>

#include <filesystem>

#include "store/journal.h"
#include "store/sample_results.h"
#include "store/store.h"
#include "support/scratch.h"

// If one of these fails, raise the format's version and go on reading the old ones. Never rewrite the
// fixtures.

namespace tutti::detail::testing {
namespace {

const std::string version_1 = TUTTI_SOURCE_DIR "/tests/fixtures/format_1/";
const std::string version_2 = TUTTI_SOURCE_DIR "/tests/fixtures/format_2/";

std::string journal_of(const std::vector<Record>& records, std::uint32_t version = format_version) {
    std::string bytes = encode_header({1, 0, false, version});
    for (const Record& record : records) append_frame(record, bytes);
    return bytes;
}

TEST(FormatVersion1, AFinishedRunLoads) {
    EXPECT_EQ(bytes_of(load_results(version_1 + "finished.h5")), bytes_of(results_of(sample_records())));
}

TEST(FormatVersion1, AKilledRunLoadsAndIsRecovered) {
    EXPECT_EQ(bytes_of(load_results(version_1 + "killed.h5")), bytes_of(results_of(sample_records())));
    EXPECT_EQ(bytes_of(recover_results(version_1 + "killed.h5")), bytes_of(results_of(sample_records())));
}

TEST(FormatVersion2, AFinishedAndAKilledRunLoad) {
    EXPECT_EQ(bytes_of(load_results(version_2 + "finished.h5")), bytes_of(results_of(version_2_records())));
    EXPECT_EQ(bytes_of(load_results(version_2 + "killed.h5")), bytes_of(results_of(version_2_records())));
    EXPECT_EQ(bytes_of(recover_results(version_2 + "killed.h5")), bytes_of(results_of(version_2_records())));
}

TEST(FormatVersion2, TheJournalIsStillWrittenTheSameWay) {
    EXPECT_EQ(read_file(version_2 + "killed.h5.journal"), journal_of(version_2_records()));
}

class Migration : public ::testing::Test {
protected:
    Migration() { write_file(journal, old_journal); }
    std::string stored() const { return bytes_of(load_results(path)); }

    Scratch scratch;
    std::string path = scratch.path("r.h5");
    std::string journal = path + ".journal";
    std::string old_journal = read_file(version_1 + "killed.h5.journal");
    Results expected = results_of(sample_records());
};

TEST_F(Migration, LeavesTheOldJournalAloneUntilSomethingIsAppended) {
    open_store(path, false)->flush();
    EXPECT_EQ(read_file(journal), old_journal);
    EXPECT_FALSE(std::filesystem::exists(path));
}

TEST_F(Migration, GoesOnWithRecordsOfTheNewVersion) {
    const auto store = open_store(path, false);
    for (const Record& record : version_2_records()) {
        store->append(record);
        expected.apply(record);
    }
    store->flush();
    EXPECT_EQ(stored(), bytes_of(expected));
}

TEST_F(Migration, ASnapshotAloneAbsorbsTheOldJournal) {
    open_store(path, false)->snapshot();
    EXPECT_FALSE(std::filesystem::exists(journal));
    EXPECT_EQ(stored(), bytes_of(expected));
}

TEST_F(Migration, AKillBeforeTheOldJournalIsRemovedDoublesNothing) {
    open_store(path, false)->snapshot();
    write_file(journal, old_journal);
    EXPECT_EQ(stored(), bytes_of(expected));
    open_store(path, false)->append(sample_trial(4));
    expected.apply(sample_trial(4));
    EXPECT_EQ(stored(), bytes_of(expected));
}

TEST_F(Migration, ANewJournalContinuesAnOldFile) {
    std::filesystem::remove(journal);
    write_file(path, read_file(version_1 + "finished.h5"));
    open_store(path, false)->append(sample_trial(4));
    expected.apply(sample_trial(4));
    EXPECT_EQ(stored(), bytes_of(expected));
}

TEST(NewerFormats, AJournalIsRefusedByEveryReaderAndKept) {
    const Scratch scratch;
    const std::string path = scratch.path("r.h5");
    const std::string bytes = journal_of(sample_records(), 3);
    write_file(path + ".journal", bytes);
    const std::string message =
        path + ".journal: it has format version 3, and this tutti reads up to 2; use a newer tutti";
    EXPECT_EQ(input_error_of([&] { load_results(path); }), message);
    EXPECT_EQ(input_error_of([&] { recover_results(path); }), message);
    EXPECT_EQ(input_error_of([&] { open_store(path, false); }), message);
    EXPECT_EQ(read_file(path + ".journal"), bytes);
}

TEST(NewerFormats, AnUnknownStatusIsNamed) {
    std::string bytes;
    encode_record(Trial{.measurement = {.status = Status::crash}}, bytes);
    bytes.replace(bytes.find("crash"), 5, "shaky");
    EXPECT_EQ(input_error_of([&] { decode_record(bytes); }),
              "it holds the status 'shaky', which this tutti does not know; use a newer tutti");
}

}  // namespace
}  // namespace tutti::detail::testing
