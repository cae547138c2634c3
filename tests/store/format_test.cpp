#include <gtest/gtest.h>

#include "store/journal.h"
#include "store/sample_results.h"
#include "store/store.h"
#include "support/scratch.h"

// If one of these fails, raise the format's version and go on reading version 1. Never rewrite the fixtures.

namespace tutti::testing {
namespace {

const std::string version_1 = TUTTI_SOURCE_DIR "/tests/fixtures/format_1/";

TEST(FormatVersion1, AFinishedRunLoads) {
    EXPECT_EQ(bytes_of(load_results(version_1 + "finished.h5")), bytes_of(results_of(sample_records())));
}

TEST(FormatVersion1, AKilledRunLoads) {
    EXPECT_EQ(bytes_of(load_results(version_1 + "killed.h5")), bytes_of(results_of(sample_records())));
}

}  // namespace
}  // namespace tutti::testing
