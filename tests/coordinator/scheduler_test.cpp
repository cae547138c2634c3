#include "coordinator/checks.h"

namespace tutti::detail::testing {
namespace {

/// Repeats some answers, much later.
struct Echo final : Tap {
    Echo(SimulatedCluster& tapped, Random& source) : Tap(tapped), random(source) {}
    std::optional<Incoming> receive(double deadline) override {
        auto incoming = Tap::receive(deadline);
        if (incoming && std::holds_alternative<TaskDone>(incoming->message) && random() % 8 == 0) {
            cluster.inject(now() + static_cast<double>(random() % 20), incoming->from, incoming->message);
        }
        return incoming;
    }
    Random& random;
};

class UnreliableCluster : public ::testing::TestWithParam<int> {};

TEST_P(UnreliableCluster, GivesEveryConfigurationExactlyOneResult) {
    Random random(GetParam());
    const auto below = [&](unsigned limit) { return static_cast<std::uint32_t>(random() % limit); };
    SyntheticJob job({6, 5});
    job.problems = 1 + below(3);
    job.nodes = {{"A", 1 + below(3)}, {"B", 1}};
    for (unsigned extra = below(6); extra > 0; --extra) {
        job.nodes.push_back({std::array{"A", "B", ""}[below(3)], 1 + below(3)});
    }
    Job& settings = job.plan.job;
    settings.search.strategy =
        std::array{"brute_force", "random_sample", "genetic_algorithm", "mls"}[below(4)];
    const std::size_t budget = below(2) == 0 ? 30 : 12 + below(18);
    settings.search.max_evaluations = budget;
    settings.measure.lease_timeout = 4;
    settings.measure.drift_interval = 2;
    if (below(2) == 0) settings.verify.against = Verification::Against::baseline;
    if (below(2) == 0) settings.verify.extra_sizes = {{{"n", std::int64_t{99}}}};
    if (below(3) == 0) job.store->append(RunRecord{});  // As after a kill, so that starts are announced.
    job.key = [](const Point& point) { return std::to_string(point[0] * 10 + point[1] / 2); };
    job.compile_seconds = [](const Point& point) { return 0.1 / SyntheticJob::uniform({point[0]}, 3); };
    job.measure = [&](Rank, const Task&, const Point& point) {
        return SyntheticJob::uniform(point, GetParam()) < 0.3 ? Measurement{Status::crash, "crashed"}
                                                              : SyntheticJob::timed(20 + point[0] + point[1]);
    };

    // From the third rank on, each may fall silent, for a while or for ever, or lose its device.
    SimulatedCluster& cluster = job.new_cluster();
    std::vector<std::pair<double, double>> silences(job.nodes.size(), {never, never});
    for (Rank rank = 2; rank < cluster.ranks(); ++rank) {
        const double start = 1 + below(100) / 10.0;
        const unsigned fate = below(4);
        if (fate < 2) silences[rank] = {start, fate == 0 ? never : start + 3 + below(6)};
        if (fate == 2 && !job.nodes[rank].model.empty()) cluster.inject(start, rank, DeviceLost{0, "sick"});
    }
    cluster.delay = [&](Rank rank) {
        const auto [start, end] = silences[rank];
        return cluster.now() >= start && cluster.now() < end ? end - cluster.now() : below(100) / 1000.0;
    };
    Echo echo(cluster, random);

    const RunEnding outcome = job.run_on(echo);
    ASSERT_EQ(outcome.kind, Ending::done) << outcome.message << job.warnings;
    ASSERT_EQ(std::ssize(job.store->results().campaigns), 2 * job.problems);
    for (const Campaign& campaign : job.store->results().campaigns) {
        expect_distinct_trials(campaign, budget);
        EXPECT_EQ(campaign.leaders.trials_seen, budget);
        EXPECT_FALSE(campaign.portability.entries.empty());
        EXPECT_FALSE(campaign.info.baseline.empty());
        for (const Trial& trial : campaign.trials) {
            EXPECT_EQ(job.store->results().devices[trial.device].info.model.name, campaign.info.model.name);
        }
    }
}

INSTANTIATE_TEST_SUITE_P(Seeds, UnreliableCluster, ::testing::Range(0, 60));

TEST(Scheduler, CompilesEachProgramOnceAcrossProblemsAndRanks) {
    SyntheticJob job({10, 4});
    job.problems = 3;
    job.nodes = {{"A", 1}, {"A", 2}, {"", 4}};
    job.key = [](const Point& point) { return std::to_string(point[0]); };
    int compiles = 0;
    job.compile_seconds = [&](const Point&) { return ++compiles; };
    EXPECT_EQ(job.run().kind, Ending::done);
    EXPECT_EQ(compiles, 10);
}

TEST(Scheduler, CompileOnlyRanksAreAsGoodAsOwnCores) {
    for (const char* strategy : {"random_sample", "genetic_algorithm"}) {
        SyntheticJob job({20, 20, 20});
        job.plan.job.search = {.strategy = strategy, .max_evaluations = 320};
        job.nodes = {{"A", 2}, {"", 7}, {"", 7}};
        job.run();
        expect_distinct_trials(job.campaign(), 320);
        EXPECT_LT(job.cluster->now(), 320.0 / 16 / 0.8) << strategy;
    }
}

TEST(Scheduler, ASlowDeviceDoesNotHoardTheTail) {
    SyntheticJob job({100});
    job.nodes = {{"A", 4}, {"A", 4}};
    job.plan.job.measure.finalists = 0;
    job.compile_seconds = [](const Point&) { return 0.01; };
    job.measure = [](Rank rank, const Task&, const Point&) {
        return SyntheticJob::timed(1, rank == 0 ? 1000 : 100);
    };
    job.run();
    expect_distinct_trials(job.campaign(), 100);
    EXPECT_LT(job.cluster->now(), 13);
}

TEST(Scheduler, ADeviceSeldomChangesCampaign) {
    SyntheticJob job({40});
    job.problems = 4;
    job.plan.job.measure.finalists = 0;
    int changes = 0;
    std::uint32_t current = 0;
    job.measure = [&](Rank, const Task& task, const Point&) {
        if (task.kind == Task::Kind::audit) return SyntheticJob::timed(1);  // It follows the search.
        changes += std::exchange(current, task.campaign) != task.campaign ? 1 : 0;
        return SyntheticJob::timed(1);
    };
    job.run();
    EXPECT_LE(changes, 9);
}

TEST(Scheduler, SharesATimeLimitFairly) {
    for (const std::size_t devices : {1, 3}) {
        SyntheticJob job({100, 100});
        job.problems = 4;
        job.nodes.assign(devices, {});
        job.plan.job.search = {.strategy = "random_sample", .time_limit = 200};
        job.compile_seconds = [](const Point&) { return 0.1; };
        job.measure = [](Rank, const Task&, const Point&) { return SyntheticJob::timed(50); };
        EXPECT_EQ(job.run().kind, Ending::done);
        for (const Campaign& campaign : job.store->results().campaigns) {
            EXPECT_NEAR(campaign.trials.size(), 100.0 * devices, 15.0 * devices);
            EXPECT_LE(campaign.trials.back().finished_s, 200);
        }
    }
}

TEST(Scheduler, WithNoDeviceLeftItFailsAndKeepsTheResults) {
    SyntheticJob job({100});
    job.new_cluster().inject(10.5, 0, DeviceLost{0, "fell off the bus"});
    const RunEnding outcome = job.run_on(*job.cluster);
    EXPECT_EQ(outcome.kind, Ending::failed);
    EXPECT_TRUE(mentions(outcome.message, "no device is left"));
    EXPECT_EQ(job.campaign().trials.size(), 10U);
    EXPECT_EQ(job.store->results().devices[0].flag, "retired: fell off the bus");
}

}  // namespace
}  // namespace tutti::detail::testing
