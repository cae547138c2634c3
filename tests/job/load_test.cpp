#include <gtest/gtest.h>

#include "job/document.h"
#include "job/problem.h"
#include "support/scratch.h"

namespace tutti::detail {
namespace {

using Words = std::vector<std::string>;
using Positions = std::vector<std::uint32_t>;

Job job_with_every_key() { return load_job(TUTTI_SOURCE_DIR "/tests/fixtures/job/every_key.toml"); }

Words texts_of(const std::vector<Expression>& expressions) {
    Words texts;
    for (const Expression& expression : expressions) texts.push_back(expression.text);
    return texts;
}

TEST(LoadJob, ReadsSourcesInOrderOfPreference) {
    const Job job = job_with_every_key();
    ASSERT_EQ(job.kernel.sources.size(), 2U);
    EXPECT_EQ(job.kernel.sources[0].language, Language("opencl"));
    EXPECT_EQ(job.kernel.sources[0].files, Words{"k.cl"});
    EXPECT_TRUE(job.kernel.sources[0].options.empty());
    EXPECT_EQ(job.kernel.sources[1].files, (Words{"k.cu", "more.cu"}));
    EXPECT_EQ(texts_of(job.kernel.sources[1].options), Words{"-maxrregcount={32 * tile}"});
    EXPECT_EQ(job.include_paths, Words{"include"});
    EXPECT_EQ(job.passing, (std::vector{Passing::constant, Passing::macro, Passing::none}));
}

TEST(LoadJob, FillsInTheGeometryOfStagesAndReference) {
    const Job job = job_with_every_key();
    ASSERT_EQ(job.kernel.stages.size(), 2U);
    const Stage& first = job.kernel.stages[0];
    EXPECT_EQ(texts_of(first.block), (Words{"block_size_x", "1", "1"}));
    EXPECT_EQ(texts_of(first.grid_div), (Words{"block_size_x * tile", "1"}));
    EXPECT_EQ(first.arguments.size(), job.arguments.size());
    const Stage& second = job.kernel.stages[1];
    EXPECT_EQ(texts_of({second.function, second.repeat, second.shared_memory}),
              (Words{"second", "3", "1024 * tile"}));
    EXPECT_EQ(second.arguments, (Positions{0, 1, 6}));
    EXPECT_EQ(second.swap, (Positions{0, 1}));
    const Stage reference = job.verify.reference.value_or(Code{}).stages.at(0);
    EXPECT_EQ(texts_of(reference.problem_size), (Words{"width", "height"}));
    EXPECT_EQ(texts_of(reference.grid_div), (Words{"8", "8"}));
}

TEST(LoadJob, KeepsTheOrderOfNames) {
    const Job job = job_with_every_key();
    EXPECT_EQ(to_text(job.baseline), "tile=2, block_size_x=32, kind=half");
    EXPECT_EQ(to_text(job.search.start.at(0)), "tile=4, block_size_x=32, kind=half");
    EXPECT_EQ(job.listed_constants, (Words{"width", "depth"}));
    EXPECT_EQ(job.metrics.at(0).first, "work");
    const std::vector<NamedValues> problems = problems_of(job);
    ASSERT_EQ(problems.size(), 6U);
    EXPECT_EQ(to_text(problems[1]), "width=64, height=8, area=64, depth=3");
    EXPECT_EQ(to_text(problems[5]), "width=128, height=8, area=64, depth=4");
}

TEST(LoadJob, ReadsArguments) {
    const std::vector<Argument> arguments = job_with_every_key().arguments;
    EXPECT_EQ(arguments[0].lanes, 4U);
    EXPECT_EQ(arguments[0].fill.kind, Contents::Kind::random);
    EXPECT_EQ(arguments[0].fill.random_scale, 2);
    EXPECT_EQ(std::pair(arguments[0].rtol, arguments[0].atol),
              std::pair(std::optional(0.5), std::optional(0.25)));
    EXPECT_EQ(arguments[1].access, Access::scratch);
    EXPECT_EQ(arguments[1].fill.kind, Contents::Kind::raw_file);
    EXPECT_EQ(arguments[2].expect.text.text, "weights[i] * width");
    EXPECT_EQ(arguments[3].symbol, "weights");
    EXPECT_EQ(arguments[3].fill.kind, Contents::Kind::npy_file);
    EXPECT_TRUE(arguments[4].memory == Memory::texture && arguments[4].linear_filter &&
                arguments[4].zero_border);
    EXPECT_EQ(arguments[5].memory, Memory::local);
    EXPECT_EQ(texts_of(arguments[6].value), (Words{"step", "1"}));
}

TEST(LoadJob, ReadsSettings) {
    const Job job = job_with_every_key();
    const MeasureSettings& m = job.measure;
    EXPECT_EQ((std::vector{m.compile_timeout, m.run_timeout, m.reference_timeout, m.lease_timeout,
                           m.drift_interval, m.precision, m.energy_seconds}),
              (std::vector<double>{1, 2.5, 3, 4, 5, 0.07, 10}));
    EXPECT_EQ((Positions{m.samples, m.max_samples, m.finalists}), (Positions{0, 6, 9}));
    EXPECT_TRUE(m.cold_cache && m.energy && m.error);
    const SearchSettings& search = job.search;
    EXPECT_EQ(search.strategy, "external");
    EXPECT_TRUE(search.seed == 5 && search.max_evaluations == 1000U && search.stagnation == 20U);
    EXPECT_TRUE(search.fraction == 0.5 && search.time_limit == 60);
    EXPECT_EQ(search.priors, Words{TUTTI_SOURCE_DIR "/tests/fixtures/job/old.h5"});
    EXPECT_EQ(search.objectives, (std::vector<Objective>{{"per_joule", true}, {"error", false}}));
    EXPECT_EQ(job.verify.against, Verification::Against::reference);
    EXPECT_EQ(job.verify.verifier.value_or(Code{}).sources.at(0).language, Language("fortran"));
    EXPECT_EQ(to_text(job.verify.extra_sizes.at(0)), "width=63");
}

TEST(LoadJob, ComparesWithTheBaselineOnlyWhatHasNoExpectation) {
    const testing::Scratch scratch;
    const auto against = [&](const std::string& more) {
        const std::string text =
            "kernel = {file = 'k.c', function = 'k'}\nparameters = {p = 1}\n"
            "[[arguments]]\nname = 'y'\ntype = 'int8'\nsize = 1\naccess = 'write'\n";
        return load_job(scratch.write("job.toml", text + more)).verify.against;
    };
    EXPECT_EQ(against(""), Verification::Against::baseline);
    EXPECT_EQ(against("expect = 1"), Verification::Against::nothing);
    EXPECT_EQ(against("[verify]\nreference = 'none'"), Verification::Against::nothing);
    EXPECT_EQ(against("[verify]\nverifier = {function = 'v'}"), Verification::Against::nothing);
}

TEST(Problem, LaunchLimitsDropBlocksAndSharedMemory) {
    const Job job = job_with_every_key();
    const NamedValues constants = problems_of(job).front();
    const auto size = [&](const DeviceModel& device, LaunchLimits limits) {
        return space_of(job, constants, device, limits).size();
    };
    EXPECT_EQ(size(generic_device(), LaunchLimits::ignore), 8U);
    EXPECT_EQ(size(generic_device(), LaunchLimits::apply), 4U);
    // Local memory takes 16 KiB for each tile, of 48; CUDA adds 1 KiB of shared_memory.
    EXPECT_EQ(size(generic_device(Backend("opencl")), LaunchLimits::apply), 2U);
    DeviceModel small = generic_device();
    set_value(small.attributes, "max_shared_memory_per_block_optin", std::int64_t{34 * 1024 - 1});
    EXPECT_EQ(size(small, LaunchLimits::apply), 1U);
}

TEST(Problem, SaysWhyADeviceIsSkipped) {
    const Job job = job_with_every_key();
    const auto reason_without = [&](const std::string& attribute) {
        DeviceModel device = generic_device();
        set_value(device.attributes, attribute, false);
        return unsupported_reason(job, device).value_or("");
    };
    EXPECT_EQ(unsupported_reason(job, generic_device()), std::nullopt);
    EXPECT_EQ(reason_without("float16"), "the job needs float16, which the device lacks");
    EXPECT_EQ(reason_without("float64"), "'sums' is float64, and the device has no double precision");
    EXPECT_EQ(reason_without("textures"), "'image' is a texture, and the device has none");
    EXPECT_EQ(unsupported_reason(job, generic_device(Backend("host"))), "the job has no source for host");
}

TEST(Document, TextSurvivesTomlAndPython) {
    std::string text = "caf\xc3\xa9 \"'\\\n";
    for (char letter = ' '; letter < 127; ++letter) text += letter;
    EXPECT_EQ(evaluate({python_literal(text)}, {}), Value(text));
    text += "\t\r\x01\x7f";
    EXPECT_EQ(parse_toml("a = " + toml_literal(text) + "\n" + toml_comment(text), "").at("a").text(), text);
}

}  // namespace
}  // namespace tutti::detail
