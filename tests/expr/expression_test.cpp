#include "expr/expression.h"

#include <gtest/gtest.h>

#include <numeric>
#include <random>

namespace tutti::detail {
namespace {

using Cases = std::vector<std::pair<std::string, std::string>>;

Scope example_scope() {
    return Scope().add(
        {{"width", std::int64_t{8}}, {"kind", "half"}, {"device.warp_size", std::int64_t{32}}});
}

template <class Action>
std::string error_of(Action action) {
    try {
        action();
    } catch (const InputError& error) {
        return error.what();
    }
    return "no error";
}

void expect_errors(const Cases& cases) {
    for (const auto& entry : cases) {
        const std::string message = error_of([&] {
            evaluate_list({entry.first, {"job.toml", 3}}, example_scope());
        });
        EXPECT_NE(message.find(entry.second), std::string::npos) << message;
        EXPECT_TRUE(message.starts_with("job.toml:3: ")) << message;
        EXPECT_LT(message.size(), 400U);
    }
}

std::string repeated(const std::string& text, int times) {
    std::string result;
    for (int k = 0; k < times; ++k) result += text;
    return result;
}

TEST(Expression, GivesPythonsValues) {
    const Cases cases{{"-7 // 2", "-4"},
                      {"7 % -3", "-2"},
                      {"6 / 3", "2.0"},
                      {"1 // 0.1", "9.0"},
                      {"-2**2**3", "-256"},
                      {"2**-1", "0.5"},
                      {"round(2.5), round(2.675, 2)", "2 2.67"},
                      {"0 or kind", "half"},
                      {"true and not False", "true"},
                      {"2**53 + 1 == 2.0**53", "false"},
                      {"12345678901 * 6364136223846793005 % 2**64 >> 32", "628853340"},
                      {"device.warp_size\r\n  * 1_000", "32000"},
                      {"math.floor(math.pi), -inf < 0, nan == nan", "3 true false"},
                      {"math.pow(2, 3), pow(2, 3), log(8, 2)", "8.0 8 3.0"},
                      {"int('-12') + float('.5')", "-11.5"},
                      {"[1, 2] + list(range(32, 97, 32))", "1 2 32 64 96"},
                      {"[width for width in range(width) if width > 5]", "6 7"},
                      {"10**9 in range(2**32)", "true"},
                      {"'it\\'s' + \"}\"", "it's}"}};
    for (const auto& [text, wanted] : cases) {
        std::string values;
        for (const Value& value : evaluate_list({text}, example_scope())) values += " " + to_text(value);
        EXPECT_EQ(values, " " + wanted) << text;
    }
}

TEST(Expression, NamesTheCauseOfAFault) {
    expect_errors({{"widht + 1", "unknown name 'widht'; did you mean 'width'?"},
                   {"1 // (width - 8)", "with width=8: division by zero"},
                   {"celi(1.5)", "did you mean 'ceil'?"},
                   {"open('x')", "unknown function 'open'"},
                   {"width > 1 && width < 9", "write 'and'"},
                   {"width = 8", "write '=='"},
                   {"(1 + 2", "')' is missing"},
                   {"1 2", "unexpected '2'"},
                   {"1.0f", "'1.0f' is not a number"},
                   {"010", "leading zero"},
                   {"“a”", "curly quote"},
                   {"[1, 2][2]", "index 2 is outside a list of length 2"},
                   {"[[1], [2]]", "expected a single value"},
                   {"kind < 1", "cannot order a string and an integer"},
                   {"", "a value is missing"}});
}

TEST(Expression, RefusesWhatIsPastALimit) {
    expect_errors(
        {{"9**9**9", "limit of 127 bits"},
         {"1 << 10**15", "limit of 127 bits"},
         {"2**63", "limit of a signed 64-bit integer"},
         {"2.0**5000", "limit of a float"},
         {"range(10**12)", "range is longer than the limit"},
         {"range(10**7)", "longer than the limit of 1000000"},
         {"[0] * 10**12", "longer than the limit"},
         {"'a' * 10**12", "longer than the limit"},
         {"['a' * 10**6 for k in range(99)]", "more than the limit"},
         {"sum(range(10**9))", "more operations"},
         {"sum(1 for a in range(10**6) for b in range(10**6) for c in range(10**6))", "more operations"},
         {repeated("(", 5000) + "1" + repeated(")", 5000), "nested deeper"},
         {repeated("-", 5000) + "1", "nested deeper"},
         {repeated("1+", 5000) + "1", "nested deeper"},
         {"[1" + repeated(" for a in [1]", 5000) + "]", "nested deeper"},
         {repeated("1,", 60000), "limit of 100000 characters"}});
}

TEST(Expression, WholeNumbersMayBeFloats) {
    EXPECT_EQ(evaluate_integer({"1024 / 4"}, {}), 256);
    EXPECT_THROW(evaluate_integer({"1 / 4"}, {}), InputError);
    EXPECT_THROW(evaluate_integer({"inf"}, {}), InputError);
    EXPECT_THROW(evaluate_number({"'1'"}, {}), InputError);
}

TEST(Expression, ListsTheNamesThatItTakesFromItsScope) {
    EXPECT_EQ(names_in({"max(a, pi) + sum(j * device.b for j in range(a)) + j"}),
              (std::vector<std::string>{"a", "device.b", "j"}));
    EXPECT_THROW(check_names({"0 and tile"}, {"tiles"}), InputError);
}

TEST(Expression, FillsTemplates) {
    EXPECT_EQ(interpolate({"f<{kind}, {width * 2}>{{}}{'}' if width else ''}"}, example_scope()),
              "f<half, 16>{}}");
    EXPECT_EQ(interpolated_parts({"{a}{{b}}{c + 1}"}).size(), 2U);
    EXPECT_THROW(interpolated_parts({"a{b"}), InputError);
    EXPECT_THROW(interpolated_parts({"a}b"}), InputError);
}

TEST(Elements, WrapToTheirTypeAndKeepWideIntegersExact) {
    std::vector<std::uint64_t> wide(1000);
    std::vector<std::uint8_t> narrow(1000);
    evaluate_elements({"i * 11400714819323198485 % 2**64"}, {}, ElementType::uint64, wide.data(),
                      wide.size());
    evaluate_elements({"i - 1"}, {}, ElementType::uint8, narrow.data(), narrow.size());
    for (std::uint64_t i = 0; i < 1000; ++i) {
        ASSERT_EQ(wide[i], i * 11400714819323198485U);
        ASSERT_EQ(narrow[i], static_cast<std::uint8_t>(i - 1));
    }
    evaluate_elements({"3 + 4"}, {}, ElementType::uint8, narrow.data(), narrow.size());
    EXPECT_EQ(narrow, std::vector<std::uint8_t>(1000, 7));
}

TEST(Elements, IndexArraysAndNameTheElementAtFault) {
    std::vector<std::int32_t> x(300);
    std::iota(x.begin(), x.end(), 0);
    Scope scope;
    scope.arrays["x"] = {ElementType::int32, x.data(), x.size()};
    std::vector<std::int32_t> out(300);
    const auto fill = [&](const char* text) {
        evaluate_elements({text}, scope, ElementType::int32, out.data(), 300);
    };
    fill("sum(x[j] for j in range(i + 1)) + (x[i + 1] if i < 299 else 300)");
    for (int i = 0; i < 300; ++i) ASSERT_EQ(out[i], i * (i + 1) / 2 + i + 1);
    EXPECT_NE(error_of([&] { fill("x[i + 1]"); }).find("i=299: index 300 is outside"), std::string::npos);
    EXPECT_NE(error_of([&] { fill("1 // (i - 200)"); }).find("i=200: division"), std::string::npos);
    EXPECT_NE(error_of([&] { fill("sum(range(10**9 * (i == 7)))"); }).find("i=7: it takes"),
              std::string::npos);
}

TEST(Expression, AnyTextGivesAValueOrAnInputError) {
    const std::vector<std::string> pieces{
        "(", ")", "[",  "]", ",",   " for j in ", " if ",  " else ", "j", "1",     "2.5",
        "-", "*", "**", "'", "max", "range",      " not ", " in ",   "<", "width", "\\"};
    std::mt19937 random(1);
    int values = 0;
    for (int k = 0; k < 20000; ++k) {
        std::string text;
        for (auto n = random() % 8; n > 0; --n) text += pieces[random() % pieces.size()];
        values += error_of([&] { evaluate_list({text}, example_scope()); }) == "no error" ? 1 : 0;
    }
    EXPECT_GT(values, 300);
}

}  // namespace
}  // namespace tutti::detail
