#include <gmock/gmock.h>

#include <fstream>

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
    EXPECT_THAT(after("seed", 1), HasSubstr("cannot set 'seed'"));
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
