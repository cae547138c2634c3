#include "coordinator/ranks/binding.h"

#include <gtest/gtest.h>

namespace tutti::detail {
namespace {

using Names = std::vector<std::string>;

/// Devices whose names start with "cpu" are no GPUs.
Hello rank_seeing(const Names& uuids, std::vector<std::uint32_t> cpus = {0, 1, 2, 3},
                  std::string host = "node") {
    Hello hello{std::move(host), std::move(cpus), 4, {}, {"nvrtc"}};
    for (const std::string& uuid : uuids) {
        hello.devices.push_back(
            {.uuid = uuid, .host = hello.host, .is_gpu = !uuid.starts_with("cpu"), .toolchain = "nvrtc"});
    }
    return hello;
}

Names bound_uuids(const Binding& binding) {
    Names uuids;
    for (const Assign& assign : binding.ranks) {
        std::string& own = uuids.emplace_back();
        for (const DeviceInfo& device : assign.devices) own += device.uuid;
    }
    return uuids;
}

std::vector<std::uint32_t> bound_slots(const Binding& binding) {
    std::vector<std::uint32_t> slots;
    slots.reserve(binding.ranks.size());
    for (const Assign& assign : binding.ranks) slots.push_back(assign.compile_slots);
    return slots;
}

bool warns_only_of(const Binding& binding, const std::string& text) {
    return binding.warnings.size() == 1 && binding.warnings[0].find(text) != std::string::npos;
}

TEST(Binding, ALoneRankDrivesEveryDevice) {
    const Binding binding = bind_ranks({rank_seeing({"a", "b"})});
    EXPECT_EQ(bound_uuids(binding), Names{"ab"});
    EXPECT_EQ(binding.ranks[0].compile_slots, 4U);
    EXPECT_TRUE(binding.warnings.empty());
}

TEST(Binding, EachRankGetsItsOwnGpuWhateverItSees) {
    EXPECT_EQ(bound_uuids(bind_ranks({rank_seeing({"a"}), rank_seeing({"b"})})), (Names{"a", "b"}));
    EXPECT_EQ(bound_uuids(bind_ranks({rank_seeing({"a", "b"}), rank_seeing({"a", "b"})})), (Names{"a", "b"}));
    EXPECT_EQ(bound_uuids(bind_ranks({rank_seeing({"a", "b"}), rank_seeing({"a"})})), (Names{"b", "a"}));
}

TEST(Binding, ASurplusRankOnlyCompiles) {
    const Binding binding = bind_ranks({rank_seeing({"a"}), rank_seeing({"a"})});
    EXPECT_EQ(bound_uuids(binding), (Names{"a", ""}));
    EXPECT_EQ(bound_slots(binding), (std::vector<std::uint32_t>{2, 2}));
    EXPECT_TRUE(warns_only_of(binding, "--gpus-per-task=1"));
}

TEST(Binding, CpuDevicesAreSpreadAndThenShared) {
    const Hello hello = rank_seeing({"cpu1", "cpu2"});
    const Binding binding = bind_ranks({hello, hello, hello});
    EXPECT_EQ(bound_uuids(binding), (Names{"cpu1", "cpu2", "cpu1"}));
    EXPECT_TRUE(binding.warnings.empty());
}

TEST(Binding, NamesAnUnusedGpu) {
    const Hello hello = rank_seeing({"a", "b", "spare"});
    EXPECT_TRUE(warns_only_of(bind_ranks({hello, hello}), "(spare) on node is unused"));
}

TEST(Binding, SplitsOnlyTheCoresThatOverlap) {
    const Binding binding =
        bind_ranks({rank_seeing({"a"}), rank_seeing({}, {0, 1}), rank_seeing({}, {0, 1, 2, 3}, "other")});
    EXPECT_EQ(bound_slots(binding), (std::vector<std::uint32_t>{2, 2, 4}));
}

TEST(Binding, WarnsOfPinnedRanksOnlyIfCoresAreLeftOver) {
    EXPECT_TRUE(
        warns_only_of(bind_ranks({rank_seeing({"a"}, {0}), rank_seeing({"b"}, {1})}), "--bind-to none"));
    EXPECT_TRUE(bind_ranks({rank_seeing({"a"}, {0}), rank_seeing({}, {1, 2, 3})}).warnings.empty());
}

TEST(Binding, ARankWithoutAMatchingCompilerTakesNoCores) {
    Hello stranger = rank_seeing({});
    stranger.toolchains = {"other"};
    const Binding binding = bind_ranks({rank_seeing({"a"}), stranger});
    EXPECT_EQ(binding.ranks[0].compile_slots, 4U);
    EXPECT_TRUE(warns_only_of(binding, "OpenCL the same platform"));
}

}  // namespace
}  // namespace tutti::detail
