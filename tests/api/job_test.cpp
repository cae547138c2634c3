#include <gmock/gmock.h>

#include <array>
#include <cstdint>
#include <fstream>
#include <string_view>
#include <utility>

#include "api/jobs.h"

namespace tutti::test {
namespace {

using ::testing::HasSubstr;

TEST_F(Api, AJobInCodeIsAJobFile) {
    const Job job = doubling_job();
    EXPECT_NO_THROW(job.check());
    EXPECT_THAT(job.text(), HasSubstr("[parameters]\np = [1, 2, 3, 4]\n"));
    EXPECT_THAT(job.text(), HasSubstr("[[arguments]]\nname = \"x\"\ntype = \"float32\"\nsize = [4]\n"));
    EXPECT_EQ(Job::parse(job.text()).set("measure.samples", 2).text(), job.text());
}

TEST_F(Api, CopiesOfAJobAreIndependent) {
    const Job first = doubling_job();
    Job second = first;
    second.set("parameters.p", std::vector<int>{7}).set("arguments.y.rtol", 0.5);
    EXPECT_THAT(second.text(), HasSubstr("p = [7]"));
    EXPECT_THAT(second.text(), HasSubstr("rtol = 0.5"));
    EXPECT_EQ(first.text(), doubling_job().text());
}

TEST_F(Api, SlipsInAJobAreNamed) {
    const auto after = [](const char* key, const Setting& value) {
        return refusal_of([&] { doubling_job().set(key, value).check(); });
    };
    EXPECT_THAT(after("search.sede", 1), HasSubstr("unknown key 'sede' in 'search'; did you mean 'seed'?"));
    EXPECT_THAT(after("serch.seed", 1), HasSubstr("did you mean 'search'?"));
    EXPECT_THAT(after("seed", 1), HasSubstr("cannot set 'seed': its section is missing"));
    EXPECT_THAT(after("search..seed", 1), HasSubstr("is no key"));
    EXPECT_THAT(after("arguments.z.fill", 1), HasSubstr("nothing named 'z'"));
    EXPECT_THAT(after("kernel.file.name", 1), HasSubstr("nothing named 'name'"));
    EXPECT_THAT(after("kernel.file", "other.c"), HasSubstr("cannot read 'other.c'"));
    EXPECT_THAT(refusal_of([] { Job().check(); }), HasSubstr("no 'kernel' section"));
    EXPECT_THAT(refusal_of([] { Job::parse("[kernel]\nfile = "); }), HasSubstr("job:2"));
    EXPECT_THAT(refusal_of([] { Job().add_array("x", {"float32", {3}, "1234"}); }), HasSubstr("has 4 bytes"));
    EXPECT_THAT(refusal_of([] { Job().add_array("x", {"flaot32", {1}, "1234"}); }), HasSubstr("'float32'"));
    EXPECT_THAT(refusal_of([] { Array::of(std::vector<int>{1}).as<float>(); }), HasSubstr("holds int32"));
}

TEST_F(Api, WhatWasMovedFromCanStillBeUsed) {
    // NOLINTBEGIN(bugprone-use-after-move,performance-move-const-arg)
    Job job = doubling_job();
    Job taken = std::move(job);
    taken = std::move(job);
    EXPECT_EQ(job.text(), taken.text());
    Outcome outcome;
    const Outcome kept = std::move(outcome);
    EXPECT_EQ(outcome.results.rows().size(), kept.results.rows().size());
    // NOLINTEND(bugprone-use-after-move,performance-move-const-arg)
}

TEST_F(Api, ASettingTakesViewsAndArraysButNoNumberThatWouldWrap) {
    Job job;
    job.set("kernel.function", std::string_view("scale it", 5)).set("parameters.p", std::array{1, 2});
    job.set("search.seed", std::uint64_t{INT64_MAX});
    EXPECT_THAT(job.text(), HasSubstr("function = \"scale\"\n"));
    EXPECT_THAT(job.text(), HasSubstr("p = [1, 2]\n"));
    EXPECT_THAT(job.text(), HasSubstr("seed = 9223372036854775807\n"));
    EXPECT_THAT(refusal_of([&] { job.set("search.seed", UINT64_MAX); }),
                HasSubstr("18446744073709551615 is too large"));
}

TEST_F(Api, KeysCanBeRemoved) {
    Job job = doubling_job().set("search.seed", 3).set("arguments.y.rtol", 0.5);
    job.append("arguments", {{"name", "z"}});
    EXPECT_EQ(job.remove("search").remove("arguments.y.rtol").remove("arguments.z").text(),
              doubling_job().text());
    for (const char* key : {"search.seed", "arguments.z", "kernel.file.name", "", "kernel."})
        EXPECT_THAT(refusal_of([&] { job.remove(key); }), HasSubstr("no such key")) << key;
}

TEST_F(Api, AnExpectedArrayReplacesAnExpression) {
    Job job = doubling_job().remove("arguments.y.expect_file").set("arguments.y.expect", "x[i]");
    EXPECT_EQ(run(job).row.status, "wrong_result");
    EXPECT_EQ(run(job.expect("y", Array::of(std::vector<float>{2, 4, 6, 8}))).row.status, "ok");
}

TEST_F(Api, CheckComparesArraysWithTheirArguments) {
    const auto after = [](const Job& job) { return refusal_of([&] { job.check(); }); };
    EXPECT_THAT(after(doubling_job().expect("y", Array::of(std::vector<float>{2, 4}))),
                HasSubstr("float32 of shape (2,), but 'y' is float32 of shape (4,)"));
    EXPECT_THAT(after(doubling_job().expect("y", Array::of(std::vector<int>{2, 4, 6, 8}))),
                HasSubstr("holds int32"));
    Job job = doubling_job().set("arguments.x.size", "2 * p");
    EXPECT_THAT(after(job), HasSubstr("'x' is float32 of shape (2,)"));
    EXPECT_NO_THROW(job.set("space.restrictions", "p == 2").check());
}

TEST_F(Api, TextStaysTextInAJob) {
    const std::string text = "a\"b\\c\n[search]\nseed = 'é'";
    const Job job = doubling_job().set("constants.note", {text}).set("parameters.p", {1});
    EXPECT_EQ(run(job).row.constants.at("note"), Value(text));
}

TEST_F(Api, ALoadedJobFindsItsFilesAndCanBeChanged) {
    std::ofstream(folder / "k.c") << "void k(int *y) { y[0] = n * p; }\n";
    std::ofstream(folder / "job.toml")
        << "arguments = [{ name = 'y', type = 'int32', size = 1, access = 'write', expect = 'n' }]\n"
           "[kernel]\nfile = 'k.c'\nfunction = 'k'\noptions = '-Dn={n}'\n[constants]\nm = 2\nn = 'm + "
           "1'\n[parameters]\np = [1]\n";
    Job job = Job::load(folder / "job.toml");
    EXPECT_EQ(run(job).outputs.at("y").as<int>(), std::vector{3});
    EXPECT_EQ(run(job, {{"m", 5}}).outputs.at("y").as<int>(), std::vector{6});
    EXPECT_EQ(run(job.set("constants.m", 7)).outputs.at("y").as<int>(), std::vector{8});
    job.add_file("k.c", "void k(int *y) { y[0] = 1; }\n");
    EXPECT_EQ(run(job).row.status, "wrong_result");
    EXPECT_THAT(refusal_of([&] { Job::load(folder / "none.toml"); }), HasSubstr("none.toml"));
}

}  // namespace
}  // namespace tutti::test
