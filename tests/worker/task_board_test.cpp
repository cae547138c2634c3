#include "worker/task_board.h"

#include <gtest/gtest.h>

#include <cmath>
#include <future>

#include "support/fake_device.h"
#include "worker/interrupted.h"

namespace tutti::detail::testing {
namespace {

/// Fulfils orders only when the test says so.
struct ManualSupplier final : ProgramSupplier {
    struct Order {
        Role role;
        NeedProgram wanted;
        std::weak_ptr<PendingProgram> pending;
    };

    void open(const OpenCampaign& /*campaign*/) override {}
    void order(Role role, NeedProgram wanted, std::weak_ptr<PendingProgram> pending) override {
        orders.push_back({role, std::move(wanted), std::move(pending)});
    }
    void order_support(const DeviceInfo& /*device*/, std::weak_ptr<PendingProgram> /*pending*/) override {
        ADD_FAILURE() << "host code needs no support program";
    }

    void fulfil(std::size_t order) {
        const ProgramHandle pending = orders.at(order).pending.lock();
        if (pending && !pending->has_arrived()) pending->fulfil(std::make_shared<StoredProgram>());
    }
    void fulfil_all(Role role = Role::kernel) {
        for (std::size_t k = 0; k < orders.size(); ++k) {
            if (orders[k].role == role) fulfil(k);
        }
    }

    std::vector<Order> orders;
};

class Board : public ::testing::Test {
protected:
    Board() { start({}); }

    /// With two devices and two campaigns.
    void start(const FakeJobText& text) {
        board.reset();
        job = fake_job(text);
        board = std::make_unique<TaskBoard>(job, std::vector(2, fake_device_info()), supplier);
        for (const std::uint32_t campaign : {0U, 1U})
            board->post(OpenCampaign{campaign, {{"n", std::int64_t{8}}}});
    }

    /// Its `mode` is its id.
    static Task task(std::uint32_t id, Task::Kind kind = Task::Kind::trial, std::uint32_t campaign = 0,
                     std::uint32_t device = 0) {
        return {id, kind, campaign, device, {{id, 0}}};
    }

    using Ids = std::vector<TaskId>;
    Ids take_all(std::uint32_t device = 0) {
        Ids taken;
        while (const std::optional<ReadyTask> ready = board->try_take(device))
            taken.push_back(ready->task.id);
        return taken;
    }

    /// Leases the task, and takes it at once.
    ReadyTask pass_through(const Task& one) {
        board->post(Lease{{one}});
        supplier.fulfil_all();
        return board->take(one.device, {});
    }

    Job job;
    ManualSupplier supplier;
    std::unique_ptr<TaskBoard> board;
};

TEST_F(Board, TasksRunAsTheirProgramsArrive) {
    board->post(Lease{{task(1), task(2), task(3)}});
    EXPECT_EQ(take_all(), Ids{});
    supplier.fulfil(1);
    EXPECT_EQ(take_all(), Ids{2});
    supplier.fulfil_all();
    EXPECT_EQ(take_all(), (Ids{1, 3}));
}

TEST_F(Board, AFinalWaitsForEveryProgram) {
    board->post(Lease{{{.id = 1, .kind = Task::Kind::final, .points = {{0, 0}, {1, 0}}}}});
    supplier.fulfil(0);
    EXPECT_EQ(take_all(), Ids{});
    supplier.fulfil(1);
    EXPECT_EQ(board->take(0, {}).programs.size(), 2U);
}

TEST_F(Board, TrialsComeLastAndStayWithOneCampaign) {
    using enum Task::Kind;
    board->post(Lease{{task(1, trial, 0), task(2, trial, 1), task(3, trial, 0), task(4, retime, 1)}});
    EXPECT_FALSE(supplier.orders[0].wanted.urgent);
    EXPECT_TRUE(supplier.orders[3].wanted.urgent);
    supplier.fulfil_all();
    EXPECT_EQ(take_all(), (Ids{4, 2, 1, 3}));
}

TEST_F(Board, OnlyTheCandidateRunsUntilTheBaselineIsConfirmed) {
    start({.y = "access = 'write'"});
    board->post(SetBaseline{0, {2, 0}, false});
    board->post(Lease{{task(1), task(2)}});
    supplier.fulfil_all();
    EXPECT_EQ(take_all(), Ids{}) << "the expected outputs' program is only now ordered";
    supplier.fulfil_all();
    EXPECT_EQ(take_all(), Ids{2});

    board->post(SetBaseline{0, {2, 0}, true});
    const ReadyTask ready = board->take(0, {});
    EXPECT_EQ(ready.task.id, 1U);
    EXPECT_EQ(ready.baseline, (Point{2, 0}));
    EXPECT_NE(ready.expected_from, nullptr);
    EXPECT_EQ(ready.known_good, ready.expected_from);
}

TEST_F(Board, AReferenceAndAVerifierAreOrderedOnceAndWaitedFor) {
    start({.y = "access = 'write'",
           .tables = "[verify]\nreference = { file = 'check.c', function = 'reference' }\n"
                     "verifier = { file = 'check.c', function = 'verifier' }\n"});
    board->post(Lease{{task(1), task(2)}});
    for (const Role role : {Role::kernel, Role::verifier, Role::reference}) {
        EXPECT_EQ(take_all(), Ids{});
        supplier.fulfil_all(role);
    }
    EXPECT_EQ(take_all(), (Ids{1, 2}));
    EXPECT_EQ(supplier.orders.size(), 4U);
}

TEST_F(Board, RevokingATaskCancelsItsOrder) {
    board->post(Lease{{task(1), task(2)}});
    board->post(Revoke{{1}});
    EXPECT_TRUE(supplier.orders[0].pending.expired());
    supplier.fulfil_all();
    EXPECT_EQ(take_all(), Ids{2});
}

TEST_F(Board, AnAbandonedDeviceGetsNothingMore) {
    board->post(Lease{{task(1), task(2, Task::Kind::trial, 0, 1)}});
    board->abandon(0);
    board->post(Lease{{task(3)}});
    supplier.fulfil_all();
    EXPECT_EQ(take_all(0), Ids{});
    EXPECT_EQ(take_all(1), Ids{2});
}

TEST_F(Board, TheTimeToBeatIsForTrialsOfOneCampaignAndDevice) {
    board->post(SetBest{0, 0, 5});
    board->offer_best({0, 0, 3});
    board->offer_best({0, 0, 4});
    EXPECT_EQ(pass_through(task(1)).best_ms, 3);
    EXPECT_EQ(pass_through(task(2, Task::Kind::retime)).best_ms, HUGE_VAL);
    EXPECT_EQ(pass_through(task(3, Task::Kind::trial, 1)).best_ms, HUGE_VAL);
    EXPECT_EQ(pass_through(task(4, Task::Kind::trial, 0, 1)).best_ms, HUGE_VAL);
    board->post(SetBest{0, 0, 6});
    EXPECT_EQ(pass_through(task(5)).best_ms, 6) << "the coordinator may raise it, as after drift";
}

TEST_F(Board, ACheckRunsWithItsOwnConstants) {
    Task check = task(1, Task::Kind::check);
    check.other_constants = {{"n", std::int64_t{3}}};
    EXPECT_EQ(to_text(pass_through(check).constants), to_text(check.other_constants));
}

TEST_F(Board, AWaitEndsWithAnArrivalOrAStop) {
    board->post(Lease{{task(1)}});
    std::stop_source stop;
    const auto take = [&] { return board->take(0, stop.get_token()).task.id; };
    std::future<TaskId> first = std::async(std::launch::async, take);
    supplier.fulfil_all();
    EXPECT_EQ(first.get(), 1U);

    board->post(Proceed{1});
    board->await_proceed(1, stop.get_token());
    std::future<TaskId> second = std::async(std::launch::async, take);
    stop.request_stop();
    EXPECT_THROW(second.get(), Interrupted);
    EXPECT_THROW(board->await_proceed(2, stop.get_token()), Interrupted);
}

}  // namespace
}  // namespace tutti::detail::testing
