#include "coordinator/checks.h"

namespace tutti::detail::testing {
namespace {

/// p0 = 0 is the fastest, and all from p0 = 3 on are estimated while the job screens.
struct ScreenedJob : SyntheticJob {
    ScreenedJob() : SyntheticJob({20}) {
        plan.job.measure.screen = true;
        measure = [this](Rank, const Task& task, const Point& point) {
            if (task.kind == Task::Kind::final && point[0] < wrong_in_final)
                return Measurement{.status = Status::wrong_result,
                                   .message = "wrong",
                                   .extras = {{"sometimes_wrong", true}}};
            Measurement result = timed(1 + point[0]);
            result.estimate = task.kind == Task::Kind::trial && point[0] >= 3 && screens_losers(plan.job);
            return result;
        };
    }
    std::ptrdiff_t estimates() const {
        return std::ranges::count_if(campaign().trials,
                                     [](const Trial& row) { return row.measurement.estimate; });
    }

    std::uint32_t wrong_in_final = 0;
};

TEST(Estimates, AreMeasuredOnceTheJobNoLongerScreens) {
    ScreenedJob job;
    job.run();
    job.run();
    EXPECT_EQ(job.estimates(), 17);
    job.plan.job.measure.screen = false;
    job.run();
    EXPECT_EQ(job.estimates(), 0);
    expect_distinct_trials(job.campaign(), 20);
}

TEST(Estimates, GetTheirFinalIfTheLeadersFail) {
    ScreenedJob job;
    job.wrong_in_final = 10;
    job.run();
    EXPECT_EQ(winner_of(job.campaign()), Point{10});
    EXPECT_NE(job.warnings.find("p0=2 wins no campaign"), std::string::npos);
    EXPECT_EQ(job.warnings.find("p0=3 wins no campaign"), std::string::npos);
}

TEST(Previews, LetTheSearchGoOnAndAreNeverStored) {
    const auto first_minute = [](bool previews) {
        SyntheticJob job({10, 10});
        job.plan.job.search = {.max_evaluations = 30};
        job.plan.trials_per_device = 2;
        std::set<Point> compiled;
        job.compile_seconds = [&](const Point& point) {
            if (job.cluster->now() < 60) compiled.insert(point);
            return 1.0;
        };
        job.measure = [](Rank, const Task&, const Point&) { return SyntheticJob::timed(2, 50000); };
        job.new_cluster();
        for (TaskId id = 1; previews && id <= 2; ++id) job.cluster->inject(3, 0, Previewed{id, 0.5});
        job.run_on(*job.cluster);
        expect_distinct_trials(job.campaign(), 30);
        for (const Trial& row : job.campaign().trials) EXPECT_EQ(row.measurement.time_ms, 2);
        return compiled.size();
    };
    EXPECT_EQ(first_minute(false), 2U);
    EXPECT_EQ(first_minute(true), 4U);
}

TEST(Effort, SlowCompilesArePutOffOnlyIfTimeIsTheBudget) {
    const auto slow_compiles = [](std::optional<double> time_limit) {
        std::ptrdiff_t count = 0;
        for (std::uint64_t seed = 1; seed <= 3; ++seed) {
            SyntheticJob job({2, 12, 12});
            job.plan.job.search = {.seed = seed, .max_evaluations = 40, .time_limit = time_limit};
            job.compile_seconds = [](const Point& point) { return point[0] == 1 ? 30.0 : 1.0; };
            job.run();
            count += std::ranges::count_if(job.campaign().trials,
                                           [](const Trial& row) { return row.point[0] == 1; });
        }
        return count;
    };
    EXPECT_LT(3 * slow_compiles(1e6), 2 * slow_compiles(std::nullopt));
}

}  // namespace
}  // namespace tutti::detail::testing
