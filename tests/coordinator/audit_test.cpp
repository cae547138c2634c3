#include "coordinator/checks.h"
#include "coordinator/final/verdicts.h"
#include "report/analysis/portability.h"

namespace tutti::detail::testing {
namespace {

/// p0 = 0 is the fastest. Audits pass unless `fault` says otherwise.
struct AuditedJob : SyntheticJob {
    explicit AuditedJob(std::int64_t size) : SyntheticJob({size}) {
        plan.job.listed_constants = {"n"};
        measure = [this](Rank rank, const Task& task, const Point& point) {
            ++counts[task.kind];
            if (const std::optional<Measurement> failure = fault(task, point[0])) return *failure;
            Measurement measurement = timed(time(rank, task, point[0]));
            if (task.kind == Task::Kind::audit) measurement.extras = {{"audit_launches", std::int64_t{300}}};
            if (task.kind == Task::Kind::sanitize) measurement.extras = {{"sanitized", std::string("all")}};
            if (task.kind == Task::Kind::final && program)
                measurement.extras = {{"program_id", program(point[0])}};
            return measurement;
        };
    }
    /// Only these tasks of this campaign fail, for the configurations below `bound`.
    void fail(Task::Kind kind, std::uint32_t campaign, std::uint32_t bound, const NamedValues& extras = {}) {
        fault = [=](const Task& task, std::uint32_t p0) -> std::optional<Measurement> {
            if (task.kind != kind || task.campaign != campaign || p0 >= bound) return std::nullopt;
            return Measurement{.status = Status::wrong_result, .message = "y[3] is 9", .extras = extras};
        };
    }
    /// The winner, which must have passed all that the job asks for.
    std::uint32_t audited_winner(std::size_t id = 0) const {
        const Point winner = crowned_in(campaign(id)).value_or(Point{999});
        EXPECT_FALSE(missing_audit(plan.job, passed_audits(campaign(id).leaders, winner))) << id;
        return winner[0];
    }
    void expect_nothing_left_to_do() {
        counts.clear();
        EXPECT_EQ(run().kind, Ending::done);
        EXPECT_TRUE(counts.empty());
    }

    std::function<std::optional<Measurement>(const Task&, std::uint32_t)> fault =
        [](const Task&, std::uint32_t) { return std::nullopt; };
    std::function<double(Rank, const Task&, std::uint32_t)> time = [](Rank, const Task&, std::uint32_t p0) {
        return 1.0 + p0;
    };
    std::function<std::string(std::uint32_t)> program;
    std::map<Task::Kind, int> counts;
};

TEST(Audit, GoesDownTheRankingUntilOnePasses) {
    for (const std::uint32_t finalists : {0U, 1U, 8U}) {
        for (const std::uint32_t wrong : {0U, 1U, 19U}) {
            AuditedJob job(20);
            job.plan.job.measure.finalists = finalists;
            job.fail(Task::Kind::audit, 0, wrong);
            job.run();
            EXPECT_EQ(job.audited_winner(), wrong);
            EXPECT_EQ(job.counts[Task::Kind::audit], wrong + 1);
            EXPECT_EQ(rank(job.campaign()).basis, finalists > 0 ? Basis::final : Basis::provisional);
            job.expect_nothing_left_to_do();
        }
    }
}

TEST(Audit, LeavesNoWinnerIfTheOnlyValidOneFails) {
    AuditedJob job(1);
    job.fail(Task::Kind::audit, 0, 1);
    job.run();
    EXPECT_FALSE(crowned_in(job.campaign()));
    job.expect_nothing_left_to_do();
}

TEST(Audit, AFailureAlsoCountsForFinalistsWithTheSameProgram) {
    AuditedJob job(6);
    job.program = [](std::uint32_t p0) { return std::to_string(p0 / 3); };
    job.fail(Task::Kind::audit, 0, 1);
    job.run();
    EXPECT_EQ(job.audited_winner(), 3U);
}

TEST(Ban, ReachesCampaignsThatHadFinishedAndOutlastsResumes) {
    for (const Task::Kind kind : {Task::Kind::trial, Task::Kind::final, Task::Kind::audit}) {
        AuditedJob job(12);
        job.plan.job.search.max_evaluations = 6;
        job.run();
        ASSERT_EQ(job.audited_winner(), 0U);

        job.problems = 2;
        job.fail(kind, 1, 1,
                 kind == Task::Kind::trial ? NamedValues{{"sometimes_wrong", true}} : NamedValues{});
        job.run();
        EXPECT_EQ(job.audited_winner(0), 1U);
        EXPECT_EQ(failure_in_finals(job.campaign(0), {0})->measurement.message,
                  "right only sometimes on A, n=1: y[3] is 9");

        // Luck would let it pass from now on.
        job.fail(kind, 1, 0);
        job.problems = 3;
        job.plan.job.search.max_evaluations = 12;
        job.plan.job.search.retry = {Status::wrong_result};
        job.run();
        for (const std::size_t id : {0, 1, 2}) EXPECT_EQ(job.audited_winner(id), 1U);
        job.expect_nothing_left_to_do();
    }
}

TEST(Ban, OutlastsANarrowedSpaceAndReachesAModelThatIsAway) {
    AuditedJob job(5);
    job.run();
    job.nodes = {{"B"}};
    job.fail(Task::Kind::audit, 1, 1);
    job.run();
    EXPECT_EQ(crowned_in(job.campaign(0)), Point{1});
    EXPECT_EQ(rank(job.campaign(0)).basis, Basis::provisional);

    job.fail(Task::Kind::audit, 1, 0);
    job.nodes = {{"A"}, {"B"}};
    job.plan.job.restrictions = {{"p0 > 1"}};
    job.run();
    job.plan.job.restrictions.clear();
    job.run();
    for (const std::size_t id : {0, 1}) EXPECT_EQ(job.audited_winner(id), 1U);
}

TEST(Ban, FollowsFromAWrongDriftProbe) {
    AuditedJob job(30);
    job.plan.job.measure.drift_interval = 2;
    job.fail(Task::Kind::retime, 0, 1);
    job.run();
    EXPECT_EQ(job.audited_winner(), 1U);
}

TEST(Ban, OneThatIsAlwaysWrongElsewhereWinsWithACaution) {
    AuditedJob job(5);
    job.problems = 2;
    job.fail(Task::Kind::trial, 1, 1);
    job.run();
    EXPECT_EQ(job.audited_winner(0), 0U);
    EXPECT_EQ(note_of(job.campaign(0), "caution"),
              "the winner is right here, but gives wrong_result on A, n=1: y[3] is 9");
    EXPECT_EQ(note_of(job.campaign(1), "caution"), "");
    job.plan.job.restrictions = {{"p0 > 0"}};
    job.run();
    EXPECT_EQ(note_of(job.campaign(0), "caution"), "");
}

TEST(Sanitize, CanBeAddedToAFinishedJob) {
    AuditedJob job(5);
    job.run();
    job.plan.job.verify.sanitize = true;
    job.fail(Task::Kind::sanitize, 0, 1);
    job.counts.clear();
    job.run();
    EXPECT_EQ(job.audited_winner(), 1U);
    EXPECT_EQ(job.counts, (std::map<Task::Kind, int>{{Task::Kind::audit, 1}, {Task::Kind::sanitize, 2}}));
    EXPECT_TRUE(mentions(job.warnings, "p0=0 wins no campaign: failed the sanitizer on A, n=0"));
    job.expect_nothing_left_to_do();
}

TEST(Audit, CoversThePortableChoiceOnEveryModel) {
    for (const std::uint32_t finalists : {0U, 8U}) {
        AuditedJob job(4);
        job.nodes = {{"A"}, {"B"}};
        job.plan.job.measure.finalists = finalists;
        job.time = [](Rank rank, const Task&, std::uint32_t p0) {
            return rank == 0 ? std::array{1.1, 1.2, 1.0, 9.0}[p0] : std::array{1.1, 1.2, 9.0, 1.0}[p0];
        };
        job.fail(Task::Kind::audit, 1, 1);
        job.run();
        const Portability portable = portabilities(all_campaigns(job.store->results())).at(0);
        EXPECT_EQ(to_text(portable.choice.value_or(PortableRow{}).parameters), "p0=1");
        for (const std::size_t id : {0, 1})
            EXPECT_FALSE(missing_audit(job.plan.job, passed_audits(job.campaign(id), {1})));
        job.expect_nothing_left_to_do();
    }
}

class FaultyKernels : public ::testing::TestWithParam<int> {};

/// Through stops, lost devices, noise and changes to the job, no winner is unaudited or was ever caught, and
/// no right configuration is blamed.
TEST_P(FaultyKernels, NeverWin) {
    Random random(GetParam());
    const auto below = [&](unsigned limit) { return static_cast<std::uint32_t>(random() % limit); };
    AuditedJob job(14);
    Job& settings = job.plan.job;
    job.nodes = {{"A", 2}, {"A"}};
    if (below(2) == 0) job.nodes.push_back({"B"});
    settings.search.strategy = "random_sample";
    settings.measure.drift_interval = 2;
    if (below(3) == 0) settings.verify.extra_sizes = {{{"n", std::int64_t{99}}}};
    const auto is_flaky = [&](std::uint32_t p0) { return SyntheticJob::uniform({p0}, GetParam()) < 0.3; };
    std::set<std::uint32_t> caught;
    std::map<TaskId, std::vector<std::uint32_t>> catches;
    job.time = [&](Rank, const Task& task, std::uint32_t p0) {
        return 1 + SyntheticJob::uniform({p0, task.campaign}) + below(100) / 300.0;
    };
    job.fault = [&](const Task& task, std::uint32_t p0) -> std::optional<Measurement> {
        if (task.kind != Task::Kind::trial && below(25) == 0) return Measurement{Status::timeout, "slow"};
        if (!is_flaky(p0) || below(task.kind == Task::Kind::audit ? 2 : 12) > 0) return std::nullopt;
        // Late answers to the others are ignored.
        if (task.kind != Task::Kind::trial && task.kind != Task::Kind::retime) catches[task.id].push_back(p0);
        return Measurement{
            .status = Status::wrong_result, .message = "off", .extras = {{"sometimes_wrong", true}}};
    };
    struct Witness final : Tap {
        using Tap::Tap;
        std::optional<Incoming> receive(double deadline) override {
            auto incoming = Tap::receive(deadline);
            if (incoming) hear(incoming->message);
            return incoming;
        }
        std::function<void(const ToCoordinator&)> hear;
    };
    for (int run = 0; run < 5; ++run) {
        const bool is_last = run == 4;
        job.problems = std::min<std::int64_t>(3, job.problems + below(2));
        settings.search.max_evaluations = 6 + 2 * run;
        settings.measure.finalists = std::array{0, 1, 4}[below(3)];
        settings.verify.sanitize = below(3) == 0;
        settings.search.retry.assign(is_last ? 0 : below(2), Status::timeout);
        settings.restrictions.assign(below(4) == 0 ? 1 : 0, {"p0 > 2"});
        Witness witness(job.new_cluster());
        if (!is_last && below(2) == 0)
            job.cluster->inject(0.5 + below(800) / 100.0, 0, Fatal{"stop", Ending::stopped});
        catches.clear();
        witness.hear = [&](const ToCoordinator& message) {
            if (const auto* done = std::get_if<TaskDone>(&message))
                caught.insert(catches[done->id].begin(), catches[done->id].end());
        };
        const RunEnding ending = job.run_on(witness);
        ASSERT_NE(ending.kind, Ending::failed) << ending.message;

        for (const Campaign& campaign : job.store->results().campaigns) {
            for (const Trial& entry : campaign.leaders.entries)
                EXPECT_TRUE(!is_ban(entry.measurement) || is_flaky(entry.point[0]));
            if (ending.kind != Ending::done || !crowned_in(campaign)) continue;
            EXPECT_FALSE(caught.contains(job.audited_winner(campaign.info.id))) << run;
        }
        if (ending.kind != Ending::done) continue;
        for (const Portability& portable : portabilities(all_campaigns(job.store->results()))) {
            for (const Campaign* model : portable.choice ? portable.models : Campaigns{}) {
                const Point choice = find_point(model->info.parameters, portable.choice->parameters).value();
                EXPECT_FALSE(missing_audit(settings, passed_audits(*model, choice)));
                EXPECT_FALSE(caught.contains(choice[0]));
            }
        }
    }
    job.expect_nothing_left_to_do();
}

INSTANTIATE_TEST_SUITE_P(Seeds, FaultyKernels, ::testing::Range(0, 40));

}  // namespace
}  // namespace tutti::detail::testing
