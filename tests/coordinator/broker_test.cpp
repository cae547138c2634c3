#include "coordinator/compiling/broker.h"

#include <gtest/gtest.h>

#include "coordinator/compiling/memory_slots.h"

namespace tutti::detail {
namespace {

struct Broker : ::testing::Test {
    using Sent = std::vector<std::string>;

    void need(Rank from, const std::string& key, Point point = {0}, bool urgent = false) {
        broker.request(from, {key, "cc", 0, std::move(point), {}, urgent}, 0);
    }
    /// "key@builder>recipient" for each Build since the last call.
    Sent dispatch(CompileBroker::Order order = CompileBroker::Order::arrival) {
        broker.dispatch([&](std::uint32_t) { return order; }, 0);
        return std::exchange(sent, {});
    }

    Sent sent;
    CompileBroker broker{[this](Rank builder, const Build& build) {
        sent.push_back(build.program.key + "@" + std::to_string(builder) + ">" +
                       std::to_string(build.recipient));
    }};
};

TEST_F(Broker, PrefersTheRequesterAndSendsLaterRequestsToTheHolder) {
    broker.add_builder(0, {"cc"}, 4);
    broker.add_builder(1, {"cc"}, 1);
    broker.add_builder(2, {"other"}, 8);
    need(1, "a");
    need(1, "b");
    EXPECT_EQ(dispatch(), (Sent{"a@1>1", "b@0>1"}));
    need(0, "a");
    EXPECT_EQ(dispatch(), Sent{"a@1>0"});
}

TEST_F(Broker, QueuesOneBeyondTheSlotsButNeverHoldsUpAnUrgentProgram) {
    broker.add_builder(0, {"cc"}, 1);
    for (const char* key : {"a", "b", "c", "d"}) need(0, key);
    EXPECT_EQ(dispatch(), (Sent{"a@0>0", "b@0>0"}));
    broker.on_built(0, {"a", 5}, 1);
    EXPECT_EQ(dispatch(), Sent{"c@0>0"});
    need(0, "e", {0}, true);
    EXPECT_EQ(dispatch(), Sent{"e@0>0"});
}

TEST_F(Broker, ReplacesARefusingBuilderForGood) {
    broker.add_builder(0, {"cc"}, 1);
    broker.add_builder(1, {"cc"}, 8);
    need(0, "a");
    need(0, "b");
    EXPECT_EQ(dispatch(), (Sent{"a@0>0", "b@1>0"}));
    broker.on_built(1, {"b", 0, true}, 1);
    need(0, "c");
    EXPECT_EQ(dispatch(), Sent{"b@0>0"});
    EXPECT_EQ(broker.slots_for("cc"), 1U);
}

TEST_F(Broker, ReplacesASilentBuilder) {
    broker.add_builder(0, {"cc"}, 1);
    broker.add_builder(1, {"cc"}, 8);
    need(0, "a");
    need(0, "b");
    dispatch();
    broker.set_silent(1, true, 60);
    EXPECT_EQ(dispatch(), Sent{"b@0>0"});
}

TEST_F(Broker, OthersBuildForASickRankUntilNoneIsLeft) {
    const WarningScope quiet([](std::string_view) {});
    broker.add_builder(0, {"cc"}, 1);
    broker.add_builder(1, {"cc"}, 1);
    need(0, "a");
    dispatch();
    broker.on_built(0, {.key = "a", .machine_fault = "no room"}, 1);
    EXPECT_EQ(dispatch(), Sent{"a@1>0"});
    EXPECT_FALSE(broker.dead_end());
    broker.on_built(1, {.key = "a", .machine_fault = "no memory"}, 2);
    EXPECT_EQ(dispatch(), Sent{});
    EXPECT_NE(broker.dead_end().value_or("").find("no room"), std::string::npos);
}

TEST(MemorySlots, RanksThatShareALimitShareItsSlots) {
    const Hello limited{.host = "node", .memory = {std::uint64_t{4} << 30, "/job"}};
    Binding binding{.ranks = std::vector<Assign>(3, {.compile_slots = 8})};
    fit_slots_to_memory({limited, limited, Hello{.host = "other"}}, binding);
    EXPECT_EQ(binding.ranks[0].compile_slots, 3U);
    EXPECT_EQ(binding.ranks[1].compile_slots, 3U);
    EXPECT_EQ(binding.ranks[2].compile_slots, 8U);
    EXPECT_EQ(binding.warnings.size(), 1U);
}

TEST_F(Broker, LearnsWhichValuesCompileSlowly) {
    broker.add_builder(0, {"cc"}, 1);
    for (std::uint32_t k = 0; k < 6; ++k) {
        need(0, std::to_string(k), {k % 2, k});
        dispatch();
        broker.on_built(0, {std::to_string(k), k % 2 == 1 ? 20000.0 : 300.0}, 0);
    }
    need(0, "quick", {0, 6});
    need(0, "slow", {1, 7});
    EXPECT_EQ(dispatch(CompileBroker::Order::slowest_first), (Sent{"slow@0>0", "quick@0>0"}));
}

}  // namespace
}  // namespace tutti::detail
