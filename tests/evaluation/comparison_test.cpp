#include "evaluation/comparison.h"

#include <gtest/gtest.h>

#include <cmath>

namespace tutti::detail {
namespace {

std::string array_of(ElementType type, const std::vector<double>& values) {
    std::string bytes(values.size() * size_of(type), '\0');
    for (std::size_t i = 0; i < values.size(); ++i) store_number(type, bytes.data(), i, values[i]);
    return bytes;
}

std::string verdict(ElementType type, const std::vector<double>& actual, const std::vector<double>& expected,
                    const Verification& verify = {}) {
    const Argument argument{.name = "y", .type = type};
    const std::string wanted = array_of(type, expected);
    const auto found =
        find_mismatch(type, array_of(type, actual), wanted, tolerance_for(argument, verify, type, wanted));
    return found ? "y[" + std::to_string(found->first) + "]" + found->text : "same";
}

TEST(Comparison, NamesTheFirstMismatchAndCountsAll) {
    EXPECT_EQ(verdict(ElementType::float32, {1, 2.5, 3, 5}, {1, 2, 3, 4}),
              "y[1] is 2.5, expected 2; 2 of 4 elements differ");
}

TEST(Comparison, ToleranceFollowsMagnitude) {
    for (const double scale : {1e-20, 1.0, 1e20}) {
        EXPECT_EQ(verdict(ElementType::float32, {1.00001 * scale, 1e-6 * scale, scale}, {scale, 0, scale}),
                  "same");
        EXPECT_NE(verdict(ElementType::float32, {1.001 * scale, scale}, {scale, scale}), "same");
        EXPECT_NE(verdict(ElementType::float32, {0, 0}, {scale, scale}), "same");
    }
}

TEST(Comparison, OneHugeValueHidesNothing) {
    EXPECT_NE(verdict(ElementType::float32, {1e30, 1, 2}, {1e30, 1, 1}), "same");
}

TEST(Comparison, AMaskHidesNothing) {
    for (const double mask : {-1e4, -1e9, 3e38}) {
        EXPECT_NE(verdict(ElementType::float32, {mask, mask, mask - 1, 0.5, 0.21},
                          {mask, mask, mask - 1, 0.5, 0.2}),
                  "same");
    }
    EXPECT_NE(verdict(ElementType::float16, {-65504, -65504, 0}, {-65504, -65504, 0.5}), "same");
    EXPECT_NE(verdict(ElementType::float32, {-1e9, -1e9, -2e9, -2e9, 0}, {-1e9, -1e9, -2e9, -2e9, 1}),
              "same");
}

TEST(Comparison, WhatIsLeftOfACancelledSumNeedNotAgree) {
    EXPECT_EQ(verdict(ElementType::float32, {1, 1, 1, 3e-7}, {1, 1, 1, -1e-8}), "same");
    EXPECT_EQ(verdict(ElementType::float32, {1e6, 2e6, 3e6, 0.25}, {1e6, 2e6, 3e6, -0.01}), "same");
}

/// The verdict on a buffer of ones that should become `expected`.
bool passes_in_place(double actual, double expected, const Verification& verify = {}) {
    const Argument argument{.name = "y"};
    const std::string initial = array_of(argument.type, {1});
    const std::string wanted = array_of(argument.type, {expected});
    return !find_mismatch(argument.type, array_of(argument.type, {actual}), wanted,
                          tolerance_for(argument, verify, argument.type, wanted, initial), initial);
}

TEST(Comparison, ASmallUpdateIsCheckedButMayBeRounded) {
    EXPECT_FALSE(passes_in_place(1, 1.00001));
    EXPECT_FALSE(passes_in_place(1.00002, 1.00001));
    EXPECT_TRUE(passes_in_place(1.000011, 1.00001));
    EXPECT_TRUE(passes_in_place(2.0001, 2)) << "a large update keeps the plain tolerance";
    EXPECT_TRUE(passes_in_place(1.00001, 1.0000002)) << "rounding is no update";
}

TEST(Comparison, AStatedToleranceIsNotNarrowed) {
    EXPECT_TRUE(passes_in_place(1, 1.00001, {.rtol = 1e-4}));
    EXPECT_TRUE(passes_in_place(1, 1.00001, {.atol = 1e-4}));
}

TEST(Comparison, ToleranceFollowsType) {
    EXPECT_NE(verdict(ElementType::float64, {1 + 1e-8}, {1}), "same");
    EXPECT_EQ(verdict(ElementType::float16, {1.002}, {1}), "same");
    EXPECT_EQ(verdict(ElementType::float64, {1 + 1e-8}, {1}, {.rtol = 1e-6}), "same");
}

TEST(Comparison, IntegersAreExactWhateverTheJobAllows) {
    EXPECT_NE(verdict(ElementType::int32, {1000001}, {1000000}, {.rtol = 0.1, .atol = 5}), "same");
    const Argument wide{.name = "y", .type = ElementType::int64};
    std::string actual(8, '\0');
    std::string expected(8, '\0');
    store_integer(wide.type, actual.data(), 0, (1LL << 60) + 1);
    store_integer(wide.type, expected.data(), 0, 1LL << 60);
    EXPECT_TRUE(find_mismatch(wide.type, actual, expected, {}));
}

TEST(Comparison, NanAndInfinityMatchOnlyWhereExpected) {
    const double inf = HUGE_VAL;
    EXPECT_EQ(verdict(ElementType::float32, {-NAN, inf, -0.0}, {NAN, inf, 0}), "same");
    for (const auto& [actual, expected] :
         std::vector<std::pair<double, double>>{{NAN, 1}, {1, NAN}, {-inf, inf}, {1e38, inf}, {inf, 1}}) {
        EXPECT_NE(verdict(ElementType::float32, {actual}, {expected}), "same");
    }
}

TEST(Comparison, PoisonIsNotTheNanThatWasExpected) {
    const Argument argument{.name = "y"};
    EXPECT_TRUE(find_mismatch(argument.type, poison_of(argument.type), array_of(argument.type, {NAN}), {}));
    EXPECT_FALSE(holds_a_result(argument.type, poison_of(argument.type) + array_of(argument.type, {NAN})));
}

TEST(ShortFloats, EveryValueSurvivesARoundTrip) {
    for (const ElementType type : {ElementType::float16, ElementType::bfloat16}) {
        for (unsigned pattern = 0; pattern <= 0xffff; ++pattern) {
            const auto bits = static_cast<std::uint16_t>(pattern);
            const double value = load_number(type, &bits, 0);
            std::uint16_t again = 0;
            store_number(type, &again, 0, value);
            ASSERT_TRUE(std::isnan(value) ? std::isnan(load_number(type, &again, 0)) : again == bits)
                << pattern;
        }
    }
}

TEST(ShortFloats, RoundToNearestEven) {
    const auto rounded = [](double value) {
        return load_number(ElementType::float16, array_of(ElementType::float16, {value}).data(), 0);
    };
    EXPECT_EQ(rounded(2049), 2048);
    EXPECT_EQ(rounded(2051), 2052);
    EXPECT_EQ(rounded(65519), 65504);
    EXPECT_EQ(rounded(65520), HUGE_VAL);
    EXPECT_EQ(rounded(4e-8), 0x1p-24);
}

}  // namespace
}  // namespace tutti::detail
