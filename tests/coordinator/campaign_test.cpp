#include "coordinator/checks.h"
#include "report/analysis/ranking.h"

namespace tutti::detail::testing {
namespace {

Measurement rising_time(Rank, const Task&, const Point& point) { return SyntheticJob::timed(1 + point[0]); }

TEST(Budget, TheFirstOneReachedEndsTheSearch) {
    const auto tried = [](SearchSettings search) {
        SyntheticJob job({100});
        search.strategy = "brute_force";
        job.plan.job.search = search;
        job.measure = rising_time;
        job.run();
        return job.campaign().trials.size();
    };
    EXPECT_EQ(tried({.max_evaluations = 1}), 1U);
    EXPECT_EQ(tried({.max_evaluations = 500}), 100U);
    EXPECT_EQ(tried({.max_evaluations = 50, .fraction = 0.07}), 7U);
    EXPECT_EQ(tried({.time_limit = 20.5}), 20U);
    EXPECT_EQ(tried({.time_limit = 0.1}), 1U);
    EXPECT_EQ(tried({.stagnation = 5}), 6U);
}

TEST(Budget, TheCampaignNotesWhichOneEndedIt) {
    const auto ended_by = [](SearchSettings search) {
        SyntheticJob job({20});
        search.strategy = "brute_force";
        job.plan.job.search = search;
        job.measure = rising_time;
        job.run();
        std::string first = note_of(job.campaign(), "ended by");
        job.run();
        EXPECT_EQ(note_of(job.campaign(), "ended by"), first);
        return first;
    };
    EXPECT_EQ(ended_by({.max_evaluations = 5, .fraction = 0.5}), "max_evaluations");
    EXPECT_EQ(ended_by({.max_evaluations = 15, .fraction = 0.5}), "fraction");
    EXPECT_EQ(ended_by({.max_evaluations = 20}), "space");
    EXPECT_EQ(ended_by({.time_limit = 5.5}), "time_limit");
    EXPECT_EQ(ended_by({.stagnation = 5}), "stagnation");
}

TEST(Notes, AreKeptOverResumesAndAWeaknessIsWarnedOfOnce) {
    SyntheticJob job({5});
    job.problems = 2;
    job.new_cluster();
    for (const std::uint32_t id : {0, 1, 1})
        job.cluster->inject(0.5, 0, CampaignNotes{id, {{"weak y", std::string("zeros would pass")}}});
    job.run_on(*job.cluster);
    job.run();
    EXPECT_EQ(job.warnings, "zeros would pass\n");
    for (const std::size_t id : {0, 1}) EXPECT_EQ(note_of(job.campaign(id), "weak y"), "zeros would pass");
}

TEST(Budget, TheBaselineAndStartingPointsComeFirstAndCount) {
    SyntheticJob job({100});
    job.plan.job.baseline = {{"p0", std::int64_t{70}}};
    job.plan.job.search.start = {{{"p0", std::int64_t{50}}}};
    job.plan.job.search.max_evaluations = 3;
    job.run();
    std::vector<Point> order;
    for (const Trial& trial : job.campaign().trials) order.push_back(trial.point);
    EXPECT_EQ(order, (std::vector<Point>{{70}, {50}, {0}}));
    EXPECT_EQ(job.campaign().info.baseline, Point{70});
}

TEST(Baseline, IsTheFirstConfigurationThatRuns) {
    SyntheticJob job({30});
    job.nodes.assign(3, {});
    job.plan.job.verify.against = Verification::Against::baseline;
    job.measure = [](Rank, const Task&, const Point& point) {
        return point[0] < 3 ? Measurement{Status::launch_error, "too large"} : SyntheticJob::timed(1);
    };
    EXPECT_EQ(job.run().kind, Ending::done);
    EXPECT_EQ(job.campaign().info.baseline, Point{3});
}

TEST(Baseline, AFailedExplicitOneEndsTheRunOnlyIfVerificationNeedsIt) {
    for (const bool is_needed : {true, false}) {
        SyntheticJob job({5});
        job.plan.job.baseline = {{"p0", std::int64_t{2}}};
        if (is_needed) job.plan.job.verify.against = Verification::Against::baseline;
        job.measure = [](Rank, const Task&, const Point& point) {
            return point[0] == 2 ? Measurement{Status::compile_error, "no such name"}
                                 : SyntheticJob::timed(1);
        };
        for (int run = 0; run < 2; ++run) {
            const RunEnding outcome = job.run();
            EXPECT_EQ(outcome.kind, is_needed ? Ending::failed : Ending::done);
            EXPECT_TRUE(mentions(is_needed ? outcome.message : job.warnings, "no such name"));
        }
    }
}

TEST(EarlyStop, EndsAJobInWhichNothingWorksButNotOneWithABadCorner) {
    for (const auto against : {Verification::Against::nothing, Verification::Against::baseline}) {
        for (const std::uint32_t bad_rows : {10U, 4U}) {
            SyntheticJob job({10, 30});
            job.nodes = {{"A", 4}, {"A", 4}};
            job.plan.job.verify.against = against;
            job.measure = [&](Rank, const Task&, const Point& point) {
                const std::string text = "k.cu(" + std::to_string(point[1]) + "): error: expected a ;";
                return point[0] < bad_rows ? Measurement{Status::compile_error, text}
                                           : SyntheticJob::timed(1);
            };
            Tap tap(job.new_cluster());
            const RunEnding outcome = job.run_on(tap);
            EXPECT_EQ(mentions(outcome.message, "expected a ;"), bad_rows == 10) << outcome.message;
            EXPECT_EQ(outcome.kind, bad_rows == 10 ? Ending::failed : Ending::done);
            if (bad_rows == 10) {
                EXPECT_LT(job.campaign().trials.size(), 40U);
            } else {
                expect_distinct_trials(job.campaign(), 300);
            }
        }
    }
}

TEST(Final, TimesTheLeadersAndTheBaselineTogether) {
    SyntheticJob job({50});
    job.plan.job.measure.finalists = 3;
    job.measure = [](Rank, const Task&, const Point& point) { return SyntheticJob::timed(100 - point[0]); };
    job.run();
    std::set<Point> field;
    for (const Trial& entry : job.campaign().leaders.entries) field.insert(entry.point);
    EXPECT_EQ(field, (std::set<Point>{{0}, {47}, {48}, {49}}));
}

TEST(Final, BringsInMoreFinalistsUntilOneIsRightOnTheExtraSizes) {
    for (const Task::Kind failing : {Task::Kind::check, Task::Kind::final}) {
        SyntheticJob job({50});
        job.plan.job.verify.extra_sizes = {{{"n", std::int64_t{1001}}}};
        job.measure = [&](Rank, const Task& task, const Point& point) {
            return task.kind == failing && point[0] > 30 ? Measurement{Status::wrong_result, "y[7] is off"}
                                                         : SyntheticJob::timed(100 - point[0]);
        };
        job.run();
        EXPECT_EQ(winner_of(job.campaign()), Point{30});
        EXPECT_EQ(job.campaign().leaders.entries.back().measurement.message,
                  failing == Task::Kind::check ? "with n=1001: y[7] is off"
                                               : "right only sometimes on A: y[7] is off");
    }
}

TEST(Final, IncludesTheParetoFront) {
    SyntheticJob job({50});
    job.plan.job.metrics = {{"waste", {"abs(p0 - 30) if p0 > 25 else 99"}}};
    job.plan.job.search.objectives = {{"time_ms"}, {"waste"}};
    job.measure = rising_time;
    job.run();
    EXPECT_EQ(std::ranges::count(job.campaign().leaders.entries, Point{30}, &Trial::point), 1);
    EXPECT_EQ(std::ranges::count(job.campaign().leaders.entries, Point{31}, &Trial::point), 0);
}

TEST(Metrics, OneThatRaisesIsEmptyThereAndWarnedOfOnce) {
    SyntheticJob job({6});
    job.plan.job.metrics = {{"rate", {"p0 / (p0 % 3) / time_ms"}}};
    job.plan.job.search.objectives = {{"rate", true}};
    job.plan.job.measure.finalists = 1;
    job.measure = [](Rank, const Task&, const Point&) { return SyntheticJob::timed(2); };
    job.run();
    for (const Trial& trial : job.campaign().trials)
        EXPECT_EQ(std::isnan(trial.metrics[0]), trial.point[0] % 3 == 0);
    EXPECT_EQ(job.campaign().leaders.entries.front().metrics[0], 2);
    EXPECT_EQ(std::ranges::count(job.warnings, '\n'), 1);
}

TEST(Metrics, TheyAndObjectivesCanNameAnExtra) {
    for (const char* objective : {"misses", "twice"}) {
        SyntheticJob job({6});
        job.plan.job.metrics = {{"twice", {"2 * misses + 0 * p0"}}};
        job.plan.job.search.objectives = {{objective}};
        job.plan.job.measure.finalists = 1;
        job.measure = [](Rank, const Task&, const Point& point) {
            Measurement measurement = SyntheticJob::timed(1 + point[0]);
            if (point[0] < 5)
                measurement.extras = {{"misses", 10.0 - point[0]}, {"p0", std::string("hidden")}};
            return measurement;
        };
        job.run();
        EXPECT_EQ(job.campaign().trials.at(1).metrics[0], 18);
        EXPECT_TRUE(std::isnan(job.campaign().trials.at(5).metrics[0]));
        EXPECT_EQ(job.campaign().leaders.entries.at(0).point, Point{4}) << objective;
    }
}

TEST(Drift, ASlowDeviceIsFlaggedAndCannotHideTheBest) {
    for (Rank slow = 0; slow < 4; ++slow) {
        for (const double slow_from : {0.0, 5.0}) {
            SyntheticJob job({400});
            job.nodes.assign(4, {"A", 4});
            job.plan.job.measure.drift_interval = 2;
            // The best is whichever the slow device happens to get at some point.
            std::optional<Point> best;
            job.measure = [&](Rank rank, const Task& task, const Point& point) {
                const bool is_slow = rank == slow && job.cluster->now() >= slow_from;
                if (is_slow && !best && task.kind == Task::Kind::trial && point[0] > 0) best = point;
                const double time = point == best ? 1 : 1.01 + SyntheticJob::uniform(point);
                return SyntheticJob::timed(time * (is_slow ? 1.2 : 1));
            };
            job.run();
            EXPECT_EQ(winner_of(job.campaign()), best) << slow << " from " << slow_from;
            for (const DeviceRecord& device : job.store->results().devices) {
                EXPECT_EQ(device.flag.starts_with("slow: 20%"), device.info.rank == slow) << device.flag;
            }
            EXPECT_NE(job.campaign().leaders.entries.front().device, std::uint32_t(slow));
        }
    }
}

TEST(Drift, CorrectsMetricsAsItDoesTime) {
    SyntheticJob job({300});
    job.nodes.assign(3, {"A", 4});
    job.plan.job.metrics = {{"rate", {"100 / time_ms"}}};
    job.plan.job.search.objectives = {{"rate", true}};
    job.plan.job.measure.finalists = 0;
    std::optional<Point> best;
    job.measure = [&](Rank rank, const Task& task, const Point& point) {
        if (rank == 2 && !best && task.kind == Task::Kind::trial && job.cluster->now() > 10) best = point;
        return SyntheticJob::timed((point == best ? 1 : 1.1) * (rank == 2 ? 1.25 : 1));
    };
    job.run();
    const Ranking ranking = rank(job.campaign());
    EXPECT_EQ(ranking.winner()->trial->point, best);
    EXPECT_EQ(ranking.winner()->trial->measurement.time_ms, 1.25);
    EXPECT_NEAR(ranking.winner()->value, 100, 1e-3);
}

TEST(Drift, SamplesOfTwoProbesAreNeverMixed) {
    SyntheticJob job({60});
    job.plan.job.measure.drift_interval = 2;
    job.measure = rising_time;
    for (const char* restriction : {"p0 < 10", "4 < p0 < 25", "p0 < 40", "p0 < 60"}) {
        job.plan.job.restrictions = {{restriction}};
        job.run();
    }
    EXPECT_EQ(note_of(job.campaign(), "drift probe"), "p0=5");
    for (const Trial& trial : job.campaign().trials) EXPECT_EQ(trial.drift, 1);
    EXPECT_EQ(job.store->results().devices[0].flag, "");
}

TEST(Drift, OneStraySampleChangesNothing) {
    Drift drift(30, 0.03);
    drift.add(0, 0, 10, 0);
    drift.add(0, 30, 10.1, 0);
    drift.add(0, 60, 19, 0);
    EXPECT_EQ(drift.ratio(0), 1);
    EXPECT_TRUE(drift.take_turn(0, 60));
    drift.add(0, 61, 10, 0);
    EXPECT_EQ(drift.correction_at(0, 45), 1);
    EXPECT_FALSE(drift.take_turn(0, 62));
}

}  // namespace
}  // namespace tutti::detail::testing
