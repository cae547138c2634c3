// The fuzzers' targets under a few seeded mutations, with any compiler.

#include <gtest/gtest.h>

#include <random>

#include "fuzz/targets.h"

namespace tutti::detail::testing {
namespace {

void mutate(std::string& bytes, const std::string& donor, std::mt19937& random) {
    const std::size_t at = random() % (bytes.size() + 1);
    const std::size_t length = 1 + random() % 8;
    switch (random() % 5) {
        case 0:
            bytes.replace(at, 1, 1, static_cast<char>(random()));
            break;
        case 1:
            bytes.replace(at, 1, 1, static_cast<char>('0' + random() % 10));
            break;
        case 2:
            bytes.erase(at, length);
            break;
        case 3:
            bytes.insert(at, donor.substr(random() % donor.size(), length));
            break;
        default:
            bytes.replace(at, length, length, random() % 2 == 0 ? '\0' : '\xff');
    }
}

void expect_only_input_errors(const FuzzTarget& target, int rounds) {
    for (const std::string& seed : target.seeds) ASSERT_NO_THROW(target.read(seed)) << seed;
    std::mt19937 random(1);
    const auto any_seed = [&] { return target.seeds[random() % target.seeds.size()]; };
    int accepted = 0;
    for (int round = 0; round < rounds; ++round) {
        std::string bytes = any_seed();
        for (int count = 0; count <= round % 3; ++count) mutate(bytes, any_seed(), random);
        ASSERT_NO_THROW(accepted += target.accepts(bytes) ? 1 : 0) << ::testing::PrintToString(bytes);
    }
    EXPECT_GT(accepted, 0);
    EXPECT_LT(accepted, rounds);
}

TEST(Mutations, OfExpressions) { expect_only_input_errors(expression_target(), 5000); }
TEST(Mutations, OfNpyFiles) { expect_only_input_errors(npy_target(), 5000); }
TEST(Mutations, OfJournals) { expect_only_input_errors(journal_target(), 3000); }
TEST(Mutations, OfJobs) { expect_only_input_errors(job_target(), 1000); }

}  // namespace
}  // namespace tutti::detail::testing
