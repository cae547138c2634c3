#include "space/space.h"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <set>

namespace tutti::detail {
namespace {

Parameter parameter(const std::string& name, const std::string& values) {
    return {name, evaluate_list({values}, {})};
}

std::vector<Parameter> numbered(int count, const std::string& values) {
    std::vector<Parameter> parameters;
    parameters.reserve(count);
    for (int k = 0; k < count; ++k) parameters.push_back(parameter(fmt::format("p{}", k), values));
    return parameters;
}

std::string refusal(const std::vector<Parameter>& parameters, const std::vector<Expression>& restrictions) {
    try {
        return fmt::format("a space of {}", Space(parameters, restrictions, {}).size());
    } catch (const InputError& error) {
        return error.what();
    }
}

std::vector<Point> product_of(const std::vector<Parameter>& parameters) {
    std::vector<Point> points(1);
    for (const Parameter& next : parameters) {
        std::vector<Point> longer;
        for (const Point& point : points) {
            for (std::uint32_t k = 0; k < next.values.size(); ++k) longer.emplace_back(point).push_back(k);
        }
        points = longer;
    }
    return points;
}

std::size_t changes(const Point& a, const Point& b) {
    std::size_t count = 0;
    for (std::size_t k = 0; k < a.size(); ++k) count += a[k] != b[k] ? 1 : 0;
    return count;
}

/// Random parameters and restrictions, with the valid points found by filtering the product.
struct RandomSpace {
    explicit RandomSpace(Random& random) {
        const std::array lists{"range(4)", "[3]", "[8, 1, 2]", "[0.5, 2.0]", "[False, True]", "[0, 1.5, 6]"};
        const std::array forms{"A * B <= 6",        "A != 0 and B % A == 0", "A == 0 or B / A < C",
                               "0 < A + B + C < 9", "A in (0, 2, 3) or B",   "str(A) < str(B) or C > 1",
                               "max(A, B) >= 2",    "A > 0 and B < 8"};
        for (int k = 0; k < 5; ++k)
            parameters.push_back(parameter(fmt::format("p{}", k), lists[random() % 6]));
        for (auto count = random() % 4; count > 0; --count) {
            const std::array names{random() % 5, random() % 5, random() % 5};
            std::string& text = restrictions.emplace_back().text;
            for (const char c : std::string(forms[random() % forms.size()])) {
                text += c >= 'A' && c <= 'C' ? fmt::format("p{}", names.at(c - 'A')) : std::string(1, c);
            }
        }
        for (const Point& point : product_of(parameters)) {
            const Scope scope = Scope().add(values_at(parameters, point));
            const auto passes = [&](const Expression& restriction) {
                return evaluate_truth(restriction, scope);
            };
            if (std::ranges::all_of(restrictions, passes)) valid.push_back(point);
        }
    }

    std::vector<Parameter> parameters;
    std::vector<Expression> restrictions;
    std::vector<Point> valid;
};

void expect_neighbours(const Space& space, const std::vector<Point>& valid, Index index) {
    const Point centre = space.point(index);
    std::set<Point> hamming;
    for (const Point& point : valid) {
        if (changes(point, centre) == 1) hamming.insert(point);
    }
    std::set<Point> adjacent = hamming;
    std::erase_if(adjacent, [&](const Point& far) {
        return std::ranges::any_of(hamming, [&](const Point& near) {
            return changes(near, far) == 1 && std::min(centre, far) < near && near < std::max(centre, far);
        });
    });
    for (const Neighbourhood kind : {Neighbourhood::hamming, Neighbourhood::adjacent}) {
        std::set<Point> found;
        for (const Index other : space.neighbours(index, kind))
            EXPECT_TRUE(found.insert(space.point(other)).second);
        EXPECT_EQ(found, kind == Neighbourhood::hamming ? hamming : adjacent);
    }
}

void expect_exactly(const Space& space, const std::vector<Point>& valid, Random& random) {
    ASSERT_EQ(space.size(), valid.size());
    for (const Point& point : product_of(space.parameters())) {
        const auto index = space.find(point);
        ASSERT_EQ(index.has_value(), std::ranges::binary_search(valid, point));
        if (valid.empty()) continue;
        const Point nearest = space.point(space.nearest(point, random));
        const auto within = [&](const Point& other) { return changes(other, point) <= 1; };
        ASSERT_EQ(changes(nearest, point) == 0, index.has_value());
        ASSERT_EQ(within(nearest), std::ranges::any_of(valid, within));
        if (index) {
            ASSERT_EQ(space.point(*index), point);
        }
    }
    if (valid.empty()) return;
    EXPECT_EQ(space.point(0), valid[0]);
    expect_neighbours(space, valid, random() % space.size());
}

TEST(Space, EqualsTheFilteredProduct) {
    Random random(1);
    for (int trial = 0; trial < 150; ++trial) {
        SCOPED_TRACE(trial);
        const RandomSpace made(random);
        expect_exactly(Space(made.parameters, made.restrictions, {}), made.valid, random);
        std::vector<Point> twice(made.valid.rbegin(), made.valid.rend());
        twice.insert(twice.end(), made.valid.begin(), made.valid.end());
        expect_exactly(Space(made.parameters, twice), made.valid, random);
    }
}

TEST(Space, ARestrictionMayGuardAnother) {
    const std::vector parameters{parameter("a", "[0, 2]"), parameter("b", "[3, 4]"),
                                 parameter("c", "[0, 1]")};
    EXPECT_EQ(refusal(parameters, {{"a != 0"}, {"b % a == 0"}}), "a space of 2");
    EXPECT_EQ(refusal(parameters, {{"a > 0 or c > 1"}, {"4 % a == 0"}}), "a space of 4");
    EXPECT_EQ(refusal(parameters, {{"c > 5"}, {"b % a == 0"}}), "a space of 0");
    EXPECT_EQ(refusal(parameters, {{"1 > 2"}, {"1 // 0"}}), "a space of 0");
    EXPECT_EQ(refusal(parameters, {{"b > 3"}, {"b % a == 0", {"job.toml", 9}}}),
              "job.toml:9: in \"b % a == 0\" with b=4, a=0: division by zero");
    EXPECT_EQ(refusal(parameters, {{"1 // 0"}}), "in \"1 // 0\": division by zero");
}

TEST(Space, WithoutParametersHasOneConfiguration) {
    const Space space({}, std::vector<Expression>{{"True"}}, {});
    EXPECT_EQ(space.size(), 1U);
    EXPECT_EQ(space.find({}), 0U);
}

TEST(Space, PrunesAHugeProductWhateverTheOrderOfItsParameters) {
    std::vector<Expression> restrictions;
    for (int k = 0; k < 12; ++k) {
        restrictions.push_back({fmt::format("p{} == p{}", k, k + 12)});
        restrictions.push_back({fmt::format("p{} == p{}", k + 1, k + 12)});
    }
    const Space space(numbered(24, "range(30)"), restrictions, {});
    ASSERT_EQ(space.size(), 30U);
    for (std::uint32_t k = 0; k < 30; ++k) EXPECT_EQ(space.point(k), Point(24, k));
}

TEST(Space, PrunesWithARestrictionOfTooManyValuesToRemember) {
    const Space space(numbered(3, "range(300)"), {{"p0 == p1"}, {"p0 + p1 == p2"}}, {});
    EXPECT_EQ(space.size(), 150U);
}

TEST(Space, IndexesIndependentGroupsWithoutListingThem) {
    const Space space(numbered(18, "range(10)"), {{"p0 < p1"}, {"p2 < p17"}}, {});
    EXPECT_EQ(space.size(), Index{45} * 45 * 100'000'000'000'000);
    EXPECT_EQ(space.find(space.point(space.size() - 7)), space.size() - 7);
    EXPECT_FALSE(space.is_vast());
}

std::string sum_of_all(int count) {
    std::string list;
    for (int k = 0; k < count; ++k) list += fmt::format("p{}, ", k);
    return "sum([" + list + "])";
}

TEST(VastSpace, IsCountedExactlyAndDrawnFromUniformly) {
    EXPECT_FALSE(Space(numbered(62, "[0, 1]"), {}, {}).is_vast());
    EXPECT_EQ(Space(numbered(63, "[0, 1]"), {}, {}).count(), "9223372036854775808");
    const Space space(numbered(30, "range(10)"), {{"p0 < p29"}}, {});
    EXPECT_EQ(space.count(), "45" + std::string(28, '0'));
    EXPECT_EQ(space.short_count(), "4.5e29");
    Point first(30);
    EXPECT_FALSE(space.find(first));
    first[29] = 1;
    EXPECT_EQ(space.find(first), 0U);
    EXPECT_EQ(space.neighbours(0, Neighbourhood::hamming).size(), 28U * 9 + 8);
    Shuffle shuffle(space, 1);
    int zeros = 0;
    for (int k = 0; k < 1000; ++k) {
        const Index index = shuffle.next().value_or(0);
        EXPECT_EQ(space.find(space.point(index)), index);
        zeros += space.point(index)[0] == 0 ? 1 : 0;
    }
    EXPECT_NEAR(zeros, 1000 * 9 / 45.0, 50);
}

TEST(VastSpace, KeepsRestrictionsThatLinkEveryFlag) {
    constexpr int count = 140;
    std::vector<Expression> chain;
    for (int k = 1; k < count; ++k) chain.push_back({fmt::format("not (p{} and p{})", k - 1, k)});
    const std::string sum = sum_of_all(count);
    for (const std::vector<Expression>& restrictions :
         {chain, {{sum + " <= 9"}}, {{sum + " == 5"}}, {{sum + " >= 130"}, {"p0 != p1"}}}) {
        const Space space(numbered(count, "[0, 1]"), restrictions, {});
        EXPECT_TRUE(space.count().starts_with("at most "));
        Random random(1);
        std::set<Index> found{0, space.nearest(Point(count, 1), random)};
        for (int k = 0; k < 10; ++k) found.insert(space.draw(random));
        EXPECT_GE(found.size(), 6U) << restrictions[0].text;
        for (const Index index : found) {
            Scope scope;
            scope.add(values_at(space.parameters(), space.point(index)));
            for (const Expression& restriction : restrictions)
                EXPECT_TRUE(evaluate_truth(restriction, scope));
        }
    }
}

TEST(VastSpace, ReportsARestrictionThatRaises) {
    const std::string message = refusal(numbered(70, "[0, 1]"), {{sum_of_all(70) + " / p0 > 3"}});
    EXPECT_NE(message.find("zero"), std::string::npos) << message;
}

TEST(VastSpace, WithFewValidConfigurationsRunsOut) {
    const Space space(numbered(41, "[0, 1]"), {{sum_of_all(41) + " <= 1"}}, {});
    Shuffle shuffle(space, 1);
    std::size_t count = 0;
    while (shuffle.next()) ++count;
    EXPECT_GE(count, 35U);
    EXPECT_LE(count, 42U);
}

TEST(Space, RefusesTooManyLinkedParameters) {
    std::vector<Expression> chain;
    chain.reserve(39);
    for (int k = 0; k < 39; ++k) chain.push_back({fmt::format("p{} == p{}", k, k + 1)});
    EXPECT_NE(refusal(numbered(40, "range(16)"), chain).find("the limit is 128"), std::string::npos);
}

TEST(Space, NearestDrawsAmongTies) {
    const Space space({parameter("a", "range(5)")}, {{"a != 2"}}, {});
    Random random(1);
    std::set<Point> found;
    for (int k = 0; k < 30; ++k) found.insert(space.point(space.nearest({2}, random)));
    EXPECT_EQ(found, (std::set<Point>{{1}, {3}}));
}

TEST(Shuffle, GivesEveryOrderEquallyOften) {
    std::map<std::vector<Index>, int> counts;
    for (std::uint64_t seed = 0; seed < 4800; ++seed) {
        Shuffle shuffle(4, seed);
        std::vector<Index> order;
        while (const auto index = shuffle.next()) order.push_back(*index);
        ASSERT_TRUE(std::ranges::is_permutation(order, std::vector<Index>{0, 1, 2, 3}));
        ++counts[order];
    }
    EXPECT_EQ(counts.size(), 24U);
    for (const auto& [order, count] : counts) EXPECT_NEAR(count, 200, 60);
}

}  // namespace
}  // namespace tutti::detail
