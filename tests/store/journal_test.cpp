#include "store/journal.h"

#include <gtest/gtest.h>

#include <random>

#include "store/sample_results.h"
#include "store/validate.h"
#include "support/scratch.h"

namespace tutti::detail::testing {
namespace {

struct SampleJournal {
    SampleJournal() {
        for (const Record& record : records) {
            append_frame(record, bytes);
            ends.push_back(bytes.size());
        }
    }
    std::string first(std::size_t count) const {
        return bytes_of(results_of({records.begin(), records.begin() + static_cast<std::ptrdiff_t>(count)}));
    }

    std::vector<Record> records = sample_records();
    std::string bytes = encode_header({1, 0, false});
    std::vector<std::size_t> ends;
};

TEST(Journal, ACutAnywhereKeepsTheWholeRecordsBeforeIt) {
    const SampleJournal journal;
    for (std::size_t k = 1; k < journal.ends.size(); ++k) {
        const std::size_t start = journal.ends[k - 1];
        for (const std::size_t cut :
             {start, start + 1, start + 11, start + 12, start + 13, journal.ends[k] - 1}) {
            ASSERT_EQ(bytes_of(parse_journal(journal.bytes.substr(0, cut))), journal.first(k)) << cut;
        }
    }
}

TEST(Journal, ZerosAfterAPowerCutAreATornTail) {
    const SampleJournal journal;
    const std::string zeros(4096, '\0');
    EXPECT_EQ(bytes_of(parse_journal(journal.bytes + zeros)), journal.first(journal.records.size()));
    EXPECT_EQ(bytes_of(parse_journal(journal.bytes.substr(0, journal.ends[6] + 30) + zeros)),
              journal.first(7));
}

TEST(Journal, AFlippedBitBeforeTheLastRecordIsReported) {
    const SampleJournal journal;
    for (std::size_t place = 0; place < journal.ends[journal.ends.size() - 2]; place += 3) {
        std::string bytes = journal.bytes;
        bytes[place] ^= static_cast<char>(1 << place % 8);
        ASSERT_THROW(parse_journal(bytes), InputError) << place;
    }
}

TEST(Journal, AHugeLengthInARecordIsRefusedWithoutAllocating) {
    std::string bytes;
    encode_record(JobRecord{}, bytes);
    bytes.replace(4, 8, 8, '\x7f');
    EXPECT_NE(input_error_of([&] { decode_record(bytes); }).find("shorter"), std::string::npos);
}

TEST(Journal, MutatedRecordsOfVersion1AreRefusedOrConsistent) {
    const std::string old = read_file(TUTTI_SOURCE_DIR "/tests/fixtures/format_1/killed.h5.journal");
    const Results whole = parse_journal(old);
    int refused = 0;
    for (std::size_t start = 36, length = 0; start + 12 < old.size(); start += 12 + length) {
        length = static_cast<std::uint8_t>(old[start]) + 256U * static_cast<std::uint8_t>(old[start + 1]);
        for (std::size_t place = 0; place < length && start + 12 + length <= old.size(); place += 2) {
            std::string bytes = old.substr(start + 12, length);
            bytes[place] = '\x7f';
            Results results = whole;
            refused += input_error_of([&] { results.apply(decode_version_1_record(bytes)); }).empty() ? 0 : 1;
            ASSERT_NO_THROW(validate(results));
        }
    }
    EXPECT_GT(refused, 200);
}

TEST(Journal, MutatedRecordsAreRefusedOrConsistent) {
    const std::vector<Record> records = version_2_records();
    const Results whole = results_of(records);
    std::mt19937 random(1);
    int refused = 0;
    for (int round = 0; round < 2000; ++round) {
        std::string bytes;
        encode_record(records[random() % records.size()], bytes);
        bytes[random() % bytes.size()] = static_cast<char>(random());
        Results results = whole;
        refused += input_error_of([&] { results.apply(decode_record(bytes)); }).empty() ? 0 : 1;
        const Campaign& campaign = results.campaigns[0];
        for (const Trial& trial : campaign.trials)
            ASSERT_NO_THROW(values_at(campaign.info.parameters, trial.point));
    }
    EXPECT_GT(refused, 200);
}

}  // namespace
}  // namespace tutti::detail::testing
