#include "evaluation/strength.h"

#include <gtest/gtest.h>

#include <tuple>

#include "backends/traits.h"
#include "program/prepare.h"
#include "support/scratch.h"

namespace tutti::detail::testing {
namespace {

/// What is said of a job with the float32 arrays y and x, given their further keys.
std::string said_of(const std::string& y, const std::string& x = "fill = 'random'", int y_size = 100) {
    const Scratch scratch;
    scratch.write("k.c", "void k(float* y, const float* x) {}\n");
    const Job job = prepare_job(scratch.write(
        "job.toml",
        "kernel = { file = 'k.c', function = 'k' }\narguments = [{ name = 'y', type = 'float32', size = " +
            std::to_string(y_size) + ", " + y + " }, { name = 'x', type = 'float32', size = 100, " + x +
            " }]\n"));
    const std::vector<std::string> sentences =
        weak_stated_outputs(job, {}, generic_device(cpu_backend()), {});
    return sentences.empty() ? "" : sentences.front();
}

TEST(Strength, EachWeaknessIsNamedWithItsCause) {
    const std::string unfilled = "access = 'read'";
    const std::string write = "access = 'write', expect = ";
    const std::string update = "access = 'read_write', fill = 'i + 1', expect = ";
    const std::vector<std::tuple<std::string, std::string, std::string>> cases{
        {said_of(write + "'2 * x[i]'", unfilled), "all zero", "x is all zeros: give it a fill"},
        {said_of(write + "'sum(x)'", unfilled, 1), "all zero", "x is all zeros"},
        {said_of(write + "'x[i] + 1'", unfilled), "the constant 1 ", "x is all zeros"},
        {said_of(write + "'2 * x[i]'", "fill = 3"), "the constant 6 ", "x is 3 everywhere"},
        {said_of(write + "'1e60 * x[i]'"), "infinite", "overflow"},
        {said_of(write + "'x[i]', atol = 1"), "zeros would pass", "atol 1)"},
        {said_of(write + "'1e5 + x[i]'"), "the constant 10000", "too wide"},
        {said_of(write + "'x[i] * 1.00001'"), "a copy of x", "too wide"},
        {said_of(update + "'y[i] + x[i]'", unfilled), "untouched", "x is all zeros"},
        {said_of(update + "'y[i] + 1e-5 * x[i]', rtol = 1e-4"), "untouched", "too wide"},
        {said_of(update + "'y[i]'"), "untouched", "starts with the right values"}};
    for (const auto& [sentence, finding, cause] : cases) {
        EXPECT_NE(sentence.find(finding), std::string::npos) << finding << ": " << sentence;
        EXPECT_NE(sentence.find(cause), std::string::npos) << cause << ": " << sentence;
    }
}

TEST(Strength, SoundOutputsRaiseNoAlarm) {
    for (const std::string expect :
         {"x[i]", "2 * x[i]", "0", "1", "sum(x)", "x[i] if i == 57 else 0", "-1e9 if i < 60 else x[i]"})
        EXPECT_EQ(said_of("access = 'write', expect = '" + expect + "'"), "") << expect;
    EXPECT_EQ(said_of("access = 'write', expect = 'sum(x)'", "fill = 1", 1), "");
    EXPECT_EQ(said_of("access = 'write', expect = 'x[0] > 2'", "fill = 'random'", 1), "");
    EXPECT_EQ(said_of("access = 'read_write', expect = 'y[i] + x[i]'"), "");
    EXPECT_EQ(said_of("access = 'read_write', fill = 1, expect = 'y[i] + 1e-5 * x[i]'"), "");
}

}  // namespace
}  // namespace tutti::detail::testing
