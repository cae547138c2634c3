#include "coordinator/checks.h"

namespace tutti::detail::testing {
namespace {

/// The trials of the configurations below `failing` end with `failure`. p0 = 0 is the fastest.
struct AilingJob : SyntheticJob {
    explicit AilingJob(std::int64_t size, std::uint32_t bound, Measurement symptom)
        : SyntheticJob({size}), failing(bound), failure(std::move(symptom)) {
        measure = [this](Rank, const Task& task, const Point& point) {
            if (task.kind == Task::Kind::trial) tried.insert(point[0]);
            return task.kind == kind && point[0] < failing ? failure : timed(1 + point[0]);
        };
    }
    std::size_t trials_of_a_run() {
        tried.clear();
        run();
        return tried.size();
    }

    std::uint32_t failing;
    Measurement failure;
    Task::Kind kind = Task::Kind::trial;
    std::multiset<std::uint32_t> tried;
};

TEST(Retry, ReplacesTheRowsOfThatStatusThoughTheBudgetIsSpent) {
    for (const SearchSettings& search : {SearchSettings{.strategy = "brute_force", .max_evaluations = 6},
                                         {.strategy = "brute_force", .stagnation = 2}}) {
        AilingJob job(20, 3, {Status::crash, "killed"});
        job.plan.job.search = search;
        ASSERT_EQ(job.trials_of_a_run(), 6U);
        job.plan.job.search.retry = {Status::timeout};
        EXPECT_EQ(job.trials_of_a_run(), 0U);
        job.plan.job.search.retry = {Status::crash};
        EXPECT_EQ(job.trials_of_a_run(), 3U);
        expect_distinct_trials(job.campaign(), 6);
        EXPECT_EQ(job.campaign().info.planned, search.stagnation ? 20U : 6U);
        job.failing = 0;
        job.run();
        EXPECT_EQ(winner_of(job.campaign()), Point{0});
    }
}

TEST(Retry, AJobThatIsRequeuedRetriesEachRowOnce) {
    AilingJob job(30, 20, {Status::crash, "killed"});
    job.run();
    job.plan.job.search.retry = {Status::crash};
    int runs = 0;
    std::map<std::uint32_t, std::set<double>> results;
    for (RunEnding ending{Ending::stopped}; ending.kind == Ending::stopped && runs < 50; ++runs) {
        job.new_cluster().inject(3.5, 0, Fatal{"stop", Ending::stopped});
        ending = job.run_on(*job.cluster);
        for (const Trial& row : job.campaign().trials) {
            if (row.finished_s > job.store->results().runs.front().ended_s)
                results[row.point[0]].insert(row.finished_s);
        }
        if (results.size() == 20) break;
    }
    EXPECT_GT(runs, 3);
    EXPECT_EQ(job.trials_of_a_run(), 0U);
    ASSERT_EQ(results.size(), 20U);
    for (const auto& [p0, times] : results) EXPECT_EQ(times.size(), 1U) << p0;
}

TEST(Retry, ARaisedLimitRetriesWhatRanIntoTheOldOne) {
    for (const Status status : {Status::timeout, Status::compile_timeout}) {
        AilingJob job(6, 2, {status, "too slow"});
        MeasureSettings& limits = job.plan.job.measure;
        double& own = status == Status::timeout ? limits.run_timeout : limits.compile_timeout;
        double& other = status == Status::timeout ? limits.compile_timeout : limits.run_timeout;
        job.run();
        other *= 2;
        own /= 2;
        EXPECT_EQ(job.trials_of_a_run(), 0U);
        own *= 2;
        EXPECT_EQ(job.trials_of_a_run(), 0U);
        own *= 2;
        EXPECT_EQ(job.trials_of_a_run(), 2U);
        EXPECT_EQ(job.trials_of_a_run(), 0U);
    }
}

TEST(Retry, TheMessageTellsTheLimitOfARowWithoutExtras) {
    AilingJob job(3, 0, {});
    job.run();
    job.store->append(
        Replacement{{.point = {0}, .measurement = {Status::timeout, "the launch did not end within 30 s"}}});
    EXPECT_EQ(job.trials_of_a_run(), 0U);
    job.plan.job.measure.run_timeout = 30.5;
    EXPECT_EQ(job.trials_of_a_run(), 1U);
}

TEST(Retry, ReachesAFailureInTheFinal) {
    for (const Task::Kind kind : {Task::Kind::final, Task::Kind::audit}) {
        AilingJob job(6, 1, {Status::timeout, "too slow"});
        job.kind = kind;
        job.run();
        job.failing = 0;
        job.run();
        EXPECT_EQ(winner_of(job.campaign()), Point{1});
        job.plan.job.measure.run_timeout *= 2;
        job.run();
        EXPECT_EQ(winner_of(job.campaign()), Point{0});
    }
}

TEST(Retry, RevivesABaselineThatOthersAreVerifiedWith) {
    AilingJob job(6, 1, {Status::crash, "killed"});
    job.plan.job.baseline = {{"p0", std::int64_t{0}}};
    job.plan.job.verify.against = Verification::Against::baseline;
    ASSERT_EQ(job.run().kind, Ending::failed);
    job.failing = 0;
    job.plan.job.search.retry = {Status::crash};
    EXPECT_EQ(job.run().kind, Ending::done);
    expect_distinct_trials(job.campaign(), 6);
}

TEST(Retry, NoEarlyStopCutsItShort) {
    for (const auto against : {Verification::Against::nothing, Verification::Against::baseline}) {
        AilingJob job(200, 200, {Status::crash, "killed"});
        job.plan.job.verify.against = against;
        for (int run = 0; run < 3; ++run) ASSERT_EQ(job.run().kind, Ending::failed);
        const std::vector<Trial> stored = job.campaign().trials;
        job.plan.job.search.retry = {Status::crash};
        EXPECT_LT(job.trials_of_a_run(), stored.size() + 40);
        for (const Trial& row : stored) EXPECT_EQ(job.tried.count(row.point[0]), 1U);
    }
}

TEST(Retry, WaitsForMoreTimeIfTheTimeLimitIsSpent) {
    AilingJob job(100, 2, {Status::crash, "killed"});
    job.plan.job.search.time_limit = 5.5;
    job.run();
    job.plan.job.search.retry = {Status::crash};
    EXPECT_EQ(job.trials_of_a_run(), 0U);
    EXPECT_TRUE(mentions(job.warnings, "2 stored failures of A were not tried again")) << job.warnings;
}

}  // namespace
}  // namespace tutti::detail::testing
