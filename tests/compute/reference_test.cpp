#include "compute/reference/reference.h"

#include <gtest/gtest.h>

#include <cstring>

namespace tutti::detail::compute {
namespace {

/// The output `y` of one formula, with -1 for each element that the sample leaves out.
std::vector<std::int64_t> sampled(const std::string& target, const std::string& value,
                                  const std::vector<int>& shape) {
    Operand y{.name = "y", .type = ElementType::int64, .is_written = true};
    std::size_t size = 1;
    for (const int length : shape) {
        y.shape.push_back({std::to_string(length)});
        size *= length;
    }
    std::string bytes(size * sizeof(std::int64_t), '\xff');
    reference_samples({{{{target}, {value}}}, {y}}, {}, {nullptr})[0].write_into(bytes);
    std::vector<std::int64_t> values(size);
    std::memcpy(values.data(), bytes.data(), bytes.size());
    return values;
}

TEST(Reference, ACostlyOutputIsSampledAtItsCornersOnItsEdgesAndInside) {
    constexpr std::int64_t n = 300;
    // The unused branch makes each item count as costly.
    std::string idle = "0";
    for (int k = 0; k < 150; ++k) idle += " + k";
    const auto y =
        sampled("y[r, c]", "sum(300 * r + c if k >= 0 else " + idle + " for k in range(100))", {n, n});
    std::int64_t on_edges = 0;
    std::int64_t inside = 0;
    for (std::int64_t k = 0; k < n * n; ++k) {
        if (y[k] == -1) continue;
        ASSERT_EQ(y[k], 100 * k);
        ++(k / n % (n - 1) == 0 || k % n % (n - 1) == 0 ? on_edges : inside);
    }
    for (const std::int64_t corner : {0 * n, n - 1, n * n - n, n * n - 1}) EXPECT_NE(y[corner], -1);
    EXPECT_GT(on_edges, 300);
    EXPECT_GT(inside, 1000);
    EXPECT_LT(inside, n * n / 10);
}

TEST(Reference, ScansAndScattersAreCheapEnoughToBeComplete) {
    constexpr std::int64_t n = 20'000;
    const auto running = sampled("y[i]", "sum(j for j in range(i + 1))", {n});
    const auto scattered = sampled("y[b]", "sum(i for i in range(40000) if i // 2 == b)", {n});
    for (std::int64_t k = 0; k < n; ++k) {
        ASSERT_EQ(running[k], k * (k + 1) / 2);
        ASSERT_EQ(scattered[k], 4 * k + 1);
    }
}

}  // namespace
}  // namespace tutti::detail::compute
