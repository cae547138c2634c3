#include <gtest/gtest.h>

#include <cmath>
#include <random>

#include "core/statistics.h"
#include "evaluation/power_meter.h"
#include "evaluation/stopping.h"

namespace tutti::detail {
namespace {

SamplingVerdict judged(const std::vector<float>& samples, double best, bool on_gpu = true,
                       const MeasureSettings& settings = {}) {
    return judge_samples({.samples_ms = samples}, best, settings, on_gpu);
}

TEST(Stopping, AClearLoserStopsAtOnce) {
    EXPECT_EQ(judged({2}, 1), SamplingVerdict::clear_loser);
    EXPECT_EQ(judged({1.1F}, 1), SamplingVerdict::go_on);
    EXPECT_EQ(judged({1.1F, 1.1F}, 1), SamplingVerdict::clear_loser);
    EXPECT_EQ(judged({9}, 1, false), SamplingVerdict::go_on);
    EXPECT_EQ(judged({9, 9}, 1, false), SamplingVerdict::clear_loser);
}

TEST(Stopping, OneGoodSampleKeepsItIn) { EXPECT_EQ(judged({1, 9, 9, 9}, 1), SamplingVerdict::go_on); }

TEST(Stopping, AContenderGoesOnUntilItsIntervalIsTight) {
    EXPECT_EQ(judged({1, 1, 1, 1, 1.001F}, 1), SamplingVerdict::enough);
    EXPECT_EQ(judged({1, 1.1F, 1, 1.2F, 1}, 1), SamplingVerdict::go_on);
    EXPECT_EQ(judged({1, 1.1F, 1, 1.2F, 1}, 1, true, {.max_samples = 5}), SamplingVerdict::enough);
}

TEST(Stopping, TimeSpentAroundTheLaunchesCountsToo) {
    const Measurement costly{.samples_ms = {1, 2, 1, 2, 1, 2}, .phases = {.benchmark_ms = 5000}};
    EXPECT_EQ(judge_samples(costly, 1, {}, true), SamplingVerdict::enough);
    EXPECT_EQ(finalists_to_sample({costly, costly}, {}), std::vector<bool>(2, false));
}

TEST(Stopping, AFixedCountIgnoresTheBest) {
    EXPECT_EQ(judged({9, 9}, 1, true, {.samples = 3}), SamplingVerdict::go_on);
    EXPECT_EQ(judged({9, 9, 9}, 1, true, {.samples = 3}), SamplingVerdict::enough);
}

TEST(Stopping, TheFinalEndsAndSpendsItsRoundsOnRivals) {
    std::mt19937 random(1);
    std::normal_distribution<float> noise(1, 0.03F);
    const std::vector<float> truth{1.02F, 1, 3};
    int right = 0;
    for (int final = 0; final < 20; ++final) {
        std::vector<Measurement> finalists(truth.size());
        for (std::vector<bool> needed(truth.size(), true); needed != std::vector<bool>(truth.size());) {
            for (std::size_t k = 0; k < truth.size(); ++k) {
                if (needed[k]) finalists[k].samples_ms.push_back(truth[k] * noise(random));
            }
            needed = finalists_to_sample(finalists, {});
        }
        EXPECT_EQ(finalists[2].samples_ms.size(), 20);
        right += estimate(finalists[1].samples_ms).median < estimate(finalists[0].samples_ms).median ? 1 : 0;
    }
    EXPECT_GE(right, 19);
}

TEST(Estimate, TheIntervalCoversTheMedianNineteenTimesInTwenty) {
    std::mt19937 random(2);
    std::exponential_distribution<float> skewed;
    for (const std::size_t count : {6, 10, 30}) {
        int covered = 0;
        std::vector<float> samples(count);
        for (int trial = 0; trial < 1000; ++trial) {
            for (float& sample : samples) sample = skewed(random);
            const Estimate found = estimate(samples);
            covered += found.low <= std::log(2) && std::log(2) <= found.high ? 1 : 0;
        }
        EXPECT_GE(covered, 940) << count;
    }
}

TEST(PowerMeter, GivesNothingWithoutACounter) {
    int launches = 0;
    EXPECT_FALSE(measure_power([] { return std::optional<double>(); }, [&] { ++launches; }, 0.01));
    EXPECT_GT(launches, 0);
}

}  // namespace
}  // namespace tutti::detail
