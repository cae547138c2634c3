#include "coordinator/resume.h"

#include "coordinator/checks.h"

namespace tutti::detail::testing {
namespace {

TEST(Resume, MapsReorderedAddedAndRemovedValues) {
    SyntheticJob job({3, 2});
    job.run();
    auto& parameters = job.plan.job.parameters;
    parameters[0].values = {std::int64_t{7}, std::int64_t{2}, std::int64_t{0}};
    std::swap(parameters[0], parameters[1]);
    std::set<NamedValues> tried;
    job.measure = [&](Rank, const Task& task, const Point& point) {
        if (task.kind == Task::Kind::trial) tried.insert({values_at(parameters, point)[1]});
        return SyntheticJob::timed(values_at(parameters, point)[1].second == Value(std::int64_t{7}) ? 0.5
                                                                                                    : 1);
    };
    job.run();
    EXPECT_EQ(tried, (std::set<NamedValues>{{{"p0", std::int64_t{7}}}}));
    expect_distinct_trials(job.campaign(), 8);
    EXPECT_EQ(job.campaign().info.planned, 8U);
    EXPECT_EQ(values_at(job.campaign().info.parameters, winner_of(job.campaign()))[0].second,
              Value(std::int64_t{7}));
}

TEST(Resume, MarksTheRowsOutsideTheSpaceUntilItHoldsThemAgain) {
    SyntheticJob job({4});
    job.measure = [](Rank, const Task&, const Point& point) { return SyntheticJob::timed(1 + point[0]); };
    job.run();
    job.plan.job.restrictions = {{"p0 > 1"}};
    job.run();
    EXPECT_EQ(job.campaign().info.outside, (std::vector<Point>{{0}, {1}}));
    EXPECT_EQ(winner_of(job.campaign()), Point{2});
    job.plan.job.restrictions.clear();
    job.run();
    EXPECT_TRUE(job.campaign().info.outside.empty());
    EXPECT_EQ(winner_of(job.campaign()), Point{0});
    expect_distinct_trials(job.campaign(), 4);
}

TEST(Resume, AReplacedRowCountsAndLeavesTheDriftProbeAlone) {
    SyntheticJob job({8});
    job.plan.job.search.max_evaluations = 4;
    job.plan.job.measure.drift_interval = 0.5;
    std::set<Point> probes;
    job.measure = [&](Rank, const Task& task, const Point& point) {
        if (task.kind == Task::Kind::retime) probes.insert(point);
        if (task.kind == Task::Kind::trial && point[0] == 0) return Measurement{Status::timeout, "suspended"};
        return SyntheticJob::timed(1 + point[0]);
    };
    job.run();
    ASSERT_EQ(winner_of(job.campaign()), Point{1});

    job.store->append(Replacement{{.point = {0}, .finished_s = 100, .measurement = SyntheticJob::timed(1)}});
    EXPECT_EQ(tuning_clock(job.store->results()), 100);
    job.run();
    EXPECT_EQ(winner_of(job.campaign()), Point{0});

    probes.clear();
    job.plan.job.search.max_evaluations = 8;
    job.run();
    expect_distinct_trials(job.campaign(), 8);
    EXPECT_EQ(probes, std::set<Point>{{1}});
}

TEST(Resume, AFinishedJobMeasuresNothing) {
    for (const SearchSettings& search : {SearchSettings{.strategy = "brute_force"},
                                         {.strategy = "pso", .max_evaluations = 20},
                                         {.strategy = "random_sample", .time_limit = 9},
                                         {.strategy = "random_sample", .stagnation = 4}}) {
        SyntheticJob job({8, 8});
        job.nodes = {{"A", 3}, {"B", 1}, {"A", 1}};
        job.plan.job.search = search;
        job.run();
        int measured = 0;
        job.measure = [&](Rank, const Task&, const Point&) { return SyntheticJob::timed(++measured); };
        EXPECT_EQ(job.run().kind, Ending::done);
        EXPECT_EQ(measured, 0) << search.strategy;
    }
}

TEST(Resume, NewProblemsAndModelsGetCampaignsOfTheirOwn) {
    SyntheticJob job({5});
    job.run();
    job.problems = 2;
    job.nodes = {{"B"}, {"A"}};
    job.driver = "2.0";
    job.run();
    ASSERT_EQ(job.store->results().campaigns.size(), 4U);
    for (const Campaign& campaign : job.store->results().campaigns) expect_distinct_trials(campaign, 5);
    EXPECT_TRUE(mentions(job.warnings, "driver 1.0, and new ones will be with 2.0"));
}

TEST(Resume, RefusesAnotherCompilerAndStoresNothing) {
    SyntheticJob job({5});
    job.run();
    job.compiler = "cc 2";
    EXPECT_TRUE(mentions(input_error_of([&] { job.run(); }), "from cc 1 to cc 2"));
    EXPECT_EQ(job.store->results().runs.size(), 1U);
}

TEST(Resume, AConfigurationThatKeepsKillingTheJobIsStoredAsACrash) {
    struct PowerCut {};
    SyntheticJob job({12});
    job.nodes.assign(3, {});
    job.compile_seconds = [](const Point&) { return 0.001; };
    // Innocent neighbours are running too when the job dies.
    job.measure = [&](Rank, const Task&, const Point& point) {
        if (point[0] == 4) job.cluster->inject(job.cluster->now() + 0.5, 0, Hello{});
        return SyntheticJob::timed(1, 1000);
    };
    struct Fuse final : Tap {
        using Tap::Tap;
        std::optional<Incoming> receive(double deadline) override {
            auto incoming = Tap::receive(deadline);
            if (incoming && now() > 0 && std::holds_alternative<Hello>(incoming->message)) throw PowerCut{};
            return incoming;
        }
    };
    int deaths = 0;
    for (; deaths < 10; ++deaths) {
        Fuse fuse(job.new_cluster());
        try {
            job.run_on(fuse);
            break;
        } catch (const PowerCut&) {
            continue;
        }
    }
    EXPECT_EQ(deaths, 4);  // The first one is not announced.
    expect_distinct_trials(job.campaign(), 12);
    for (const Trial& trial : job.campaign().trials) {
        EXPECT_EQ(trial.measurement.status, trial.point[0] == 4 ? Status::crash : Status::ok);
    }
}

}  // namespace
}  // namespace tutti::detail::testing
