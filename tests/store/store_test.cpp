#include "store/store.h"

#include <gtest/gtest.h>

#include "store/sample_results.h"
#include "support/scratch.h"

namespace tutti::testing {
namespace {

TEST(Store, EveryFieldSurvivesTheJournalAndTheSnapshot) {
    const Scratch scratch;
    const auto store = open_store(scratch.path("r.h5"), false);
    for (const Record& record : sample_records()) store->append(record);
    store->flush();
    EXPECT_EQ(bytes_of(load_results(scratch.path("r.h5"))), bytes_of(results_of(sample_records())));
    store->snapshot();
    EXPECT_EQ(bytes_of(load_results(scratch.path("r.h5"))), bytes_of(results_of(sample_records())));
}

}  // namespace
}  // namespace tutti::testing
