#include "worker/compiling/memory_limit.h"

#include <gtest/gtest.h>

#include <filesystem>

#include "support/scratch.h"

namespace tutti::detail::testing {
namespace {

TEST(MemoryLimit, IsTheTightestOfAGroupAndThoseAboveIt) {
    const Scratch scratch;
    std::filesystem::create_directories(scratch.path("job/step"));
    std::filesystem::create_directories(scratch.path("memory/job/step"));
    scratch.write("job/step/memory.max", "max\n");
    scratch.write("job/memory.max", "4096\n");
    scratch.write("memory/job/step/memory.limit_in_bytes", "2048\n");
    scratch.write("memory/memory.limit_in_bytes", "9223372036854771712\n");
    const auto limit_for = [&](const std::string& groups) {
        return memory_limit(scratch.write("cgroup", groups), scratch.path(""));
    };
    EXPECT_EQ(limit_for("0::/job/step\n").bytes, 4096U);
    EXPECT_EQ(limit_for("0::/job/step\n").group, "/job");
    EXPECT_EQ(limit_for("5:cpu:/job\n4:memory:/job/step\n").bytes, 2048U);
    EXPECT_EQ(limit_for("4:memory:/job\n").bytes, 0U);
}

}  // namespace
}  // namespace tutti::detail::testing
