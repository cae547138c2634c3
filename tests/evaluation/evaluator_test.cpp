#include "evaluation/evaluator.h"

#include <fcntl.h>
#include <gtest/gtest.h>
#include <sys/mman.h>

#include <cmath>
#include <tuple>

#include "evaluation/stopping.h"
#include "support/fake_device.h"

namespace tutti::detail::testing {
namespace {

const FakeJobText against_baseline{.y = "access = 'write'"};

bool is_sometimes_wrong(const Measurement& measurement) {
    return find_value(measurement.extras, "sometimes_wrong") != nullptr;
}

class Evaluating : public ::testing::Test {
protected:
    /// Opens the device anew, as a fresh process does.
    void open(const FakeJobText& text = {}) {
        evaluator.reset();
        job = fake_job(text);
        evaluator = fake_evaluator(job, hardware, WorkloadCache(cache.get()),
                                   [this](const Step& step) { last_step = step; });
    }

    std::vector<Measurement> measure_all(std::vector<CompiledConfiguration> configurations) {
        if (!evaluator) open();
        request.configurations = std::move(configurations);
        return evaluator->evaluate(request).measurements;
    }
    Measurement measure(const FakeKernel& kernel) {
        return measure_all({hardware.add("kernel", kernel)}).at(0);
    }

    FakeHardware hardware;
    Job job;
    FileDescriptor cache = anonymous_file();
    Step last_step;
    Request request;
    std::unique_ptr<Evaluator> evaluator;
};

TEST_F(Evaluating, PreparedArraysServeTheFirstConfiguration) {
    request.mode = Request::Mode::prepare;
    measure({});
    const unsigned allocations = hardware.allocations;
    EXPECT_EQ(allocations, 2U);
    EXPECT_EQ(hardware.runs, 0U);
    request.mode = Request::Mode::time;
    EXPECT_EQ(measure({FakeFault::wrong_output}).status, Status::wrong_result);
    EXPECT_EQ(measure({}).status, Status::ok);
    EXPECT_EQ(hardware.allocations, allocations);
}

TEST_F(Evaluating, ARightKernelIsTimed) {
    const Measurement result = measure({.time_ms = 1.5});
    EXPECT_EQ(result.status, Status::ok) << result.message;
    EXPECT_EQ(result.samples_ms, std::vector<float>(5, 1.5F));
    EXPECT_EQ(result.time_ms, 1.5);
    EXPECT_FALSE(result.cut_short);
}

TEST_F(Evaluating, EachFaultGetsItsStatusAndSparesTheNextKernel) {
    const std::vector<std::tuple<FakeFault, Status, std::string>> cases{
        {FakeFault::wrong_output, Status::wrong_result, "y[3] is 9"},
        {FakeFault::no_output, Status::wrong_result, "not written"},
        {FakeFault::changed_input, Status::wrong_result, "read-only"},
        {FakeFault::write_past_end, Status::out_of_bounds, "y[64]"},
        {FakeFault::write_before_start, Status::out_of_bounds, "y[-1]"},
        {FakeFault::load_error, Status::launch_error, "invalid image"},
        {FakeFault::launch_error, Status::launch_error, "too many resources"}};
    for (const auto& [fault, status, cause] : cases) {
        const Measurement result = measure({fault});
        EXPECT_EQ(result.status, status) << cause;
        EXPECT_NE(result.message.find(cause), std::string::npos) << result.message;
        EXPECT_TRUE(std::isnan(result.time_ms)) << cause;
        EXPECT_EQ(measure({}).status, Status::ok) << cause;
    }
}

TEST_F(Evaluating, AKernelThatIsRightOnlyAtFirstLosesItsTime) {
    const Measurement result = measure({.fault = FakeFault::wrong_output, .good_launches = 1});
    EXPECT_EQ(result.status, Status::wrong_result);
    EXPECT_TRUE(result.samples_ms.empty());
    EXPECT_TRUE(is_sometimes_wrong(result));
}

TEST_F(Evaluating, ARaceIsToldFromAKernelThatIsAlwaysWrong) {
    EXPECT_FALSE(is_sometimes_wrong(measure({FakeFault::wrong_output})));
    EXPECT_FALSE(is_sometimes_wrong(measure({FakeFault::no_output})));
    EXPECT_TRUE(is_sometimes_wrong(measure({FakeFault::changing_output})));
    const Measurement once = measure({.fault = FakeFault::wrong_output, .bad_launches = 1});
    EXPECT_EQ(once.status, Status::wrong_result);
    EXPECT_TRUE(is_sometimes_wrong(once));
}

TEST_F(Evaluating, AnAuditCountsItsLaunchesAndTimesNone) {
    request.mode = Request::Mode::audit;
    const Measurement result = measure({});
    EXPECT_EQ(result.status, Status::ok);
    EXPECT_GT(hardware.kernels["kernel"].launches, 1U);
    EXPECT_EQ(measured_quantity(result, "audit_launches"), hardware.kernels["kernel"].launches);
    EXPECT_TRUE(result.samples_ms.empty());
    EXPECT_FALSE(is_sometimes_wrong(result));
}

TEST_F(Evaluating, AnAuditPoisonsTheOutputForEachLaunch) {
    request.mode = Request::Mode::audit;
    const Measurement result =
        measure({.fault = FakeFault::no_output, .good_launches = 6, .bad_launches = 1});
    EXPECT_EQ(result.status, Status::wrong_result);
    EXPECT_TRUE(result.message.starts_with("wrong on launch 7 of the audit, after being right: y[0]"))
        << result.message;
    EXPECT_EQ(measured_quantity(result, "audit_launches"), 7);
    EXPECT_TRUE(is_sometimes_wrong(result));
}

TEST(Audit, MakesFiveHundredLaunchesOrAsManyAsFit) {
    for (const auto& [seconds_each, launches] : {std::pair{1e-5, 500}, {1.6e-3, 500}, {0.03, 23}, {5.0, 1}}) {
        std::int64_t made = 1;
        while (audit_goes_on(made, static_cast<double>(made) * seconds_each)) ++made;
        EXPECT_EQ(made, launches) << seconds_each;
    }
}

TEST_F(Evaluating, FinalistsWithTheSameProgramShareAnId) {
    request.mode = Request::Mode::interleave;
    const std::vector<Measurement> results =
        measure_all({hardware.add("a"), hardware.add("a"), hardware.add("b")});
    std::vector<Value> ids;
    ids.reserve(results.size());
    for (const Measurement& result : results) ids.push_back(result.extras.at(0).second);
    EXPECT_EQ(ids[0], ids[1]);
    EXPECT_NE(ids[0], ids[2]);
}

TEST_F(Evaluating, AFullWorkloadCacheCostsNoConfiguration) {
    cache = FileDescriptor(::memfd_create("full", MFD_ALLOW_SEALING));
    ASSERT_EQ(::fcntl(cache.get(), F_ADD_SEALS, F_SEAL_GROW), 0);
    EXPECT_EQ(measure({}).status, Status::ok);
}

TEST_F(Evaluating, AStickyFaultIsThrownDuringItsOwnStep) {
    EXPECT_THROW(measure_all({hardware.add("good"), hardware.add("bad", {FakeFault::sticky})}), DeviceError);
    EXPECT_EQ(last_step, (Step{Step::Activity::running, 1, job.measure.run_timeout}));
    EXPECT_THROW(measure({}), DeviceError);
    open();
    EXPECT_EQ(measure({}).status, Status::ok);
}

TEST_F(Evaluating, AFailedAllocationIsTheJobsFaultIfAllSizesAreEqual) {
    hardware.free_bytes = 200'000;
    EXPECT_NE(input_error_of([&] { measure({}); }).find("do not fit"), std::string::npos);
    EXPECT_EQ(hardware.free_bytes, 200'000U);
}

TEST_F(Evaluating, AFailedAllocationCostsOneConfigurationIfSizesVary) {
    open({.size = "64 + 100000 * (mode == 0)"});
    hardware.free_bytes = 300'000;
    const Measurement large = measure_all({hardware.add("large")}).at(0);
    EXPECT_EQ(large.status, Status::launch_error);
    EXPECT_NE(large.message.find("do not fit"), std::string::npos) << large.message;
    EXPECT_EQ(measure_all({hardware.add("small")}).at(0).status, Status::ok);
}

TEST_F(Evaluating, ConfigurationsShareTheirBuffers) {
    measure_all({hardware.add("a")});
    measure_all({hardware.add("b"), hardware.add("c")});
    EXPECT_EQ(hardware.allocations, 2U);
}

TEST_F(Evaluating, TheBaselineRunsOnceEvenAcrossARestart) {
    open(against_baseline);
    request.expected_from = hardware.add("baseline");
    EXPECT_EQ(measure({}).status, Status::ok);
    open(against_baseline);
    EXPECT_EQ(measure({FakeFault::wrong_output}).status, Status::wrong_result);
    EXPECT_EQ(measure({}).status, Status::ok);
    EXPECT_EQ(hardware.kernels["baseline"].launches, 1U);
}

TEST_F(Evaluating, ABadBaselineIsNotChargedToTheConfiguration) {
    open(against_baseline);
    for (const FakeFault fault : {FakeFault::no_output, FakeFault::write_past_end, FakeFault::launch_error}) {
        request.expected_from = hardware.add("baseline", {fault});
        EXPECT_THROW(measure({}), DeviceError);
        EXPECT_EQ(last_step.activity, Step::Activity::computing_expected);
    }
}

TEST_F(Evaluating, AVerifierJudgesWhatTheKernelWrote) {
    open({.y = "access = 'write'",
          .tables = "[verify]\nverifier = { file = 'check.c', function = 'verifier' }\n"});
    request.verifier = hardware.add("verifier").binary;
    EXPECT_EQ(measure({}).status, Status::ok);
    const Measurement wrong = measure({FakeFault::no_output});
    EXPECT_EQ(wrong.status, Status::wrong_result);
    EXPECT_EQ(wrong.message, "the verifier returned 64");
}

TEST_F(Evaluating, AClearLoserGetsOneSample) {
    request.best_ms = 0.5;
    const Measurement result = measure({});
    EXPECT_TRUE(result.cut_short);
    EXPECT_EQ(result.samples_ms.size(), 1U);
}

TEST_F(Evaluating, NoisyTimesTakeMoreSamples) {
    hardware.noise = 0.5;
    const Measurement result = measure({});
    EXPECT_EQ(result.samples_ms.size(), job.measure.max_samples);
    EXPECT_NEAR(result.time_ms, 1.25, 0.1);
}

TEST_F(Evaluating, InterleavingRanksRightlyOnADriftingDevice) {
    hardware.drift = 0.01;
    const std::vector rivals{hardware.add("slow", {.time_ms = 1.03}), hardware.add("fast")};
    const std::vector<Measurement> in_a_row = measure_all(rivals);
    ASSERT_LT(in_a_row[0].time_ms, in_a_row[1].time_ms) << "the drift should mislead";
    request.mode = Request::Mode::interleave;
    const std::vector<Measurement> in_turns = measure_all(rivals);
    EXPECT_NEAR(in_turns[0].time_ms / in_turns[1].time_ms, 1.03, 0.01);
}

TEST_F(Evaluating, AFinalGoesOnWithoutOneThatFailsHalfway) {
    request.mode = Request::Mode::interleave;
    const std::vector<Measurement> results =
        measure_all({hardware.add("flaky", {.fault = FakeFault::launch_error, .good_launches = 4}),
                     hardware.add("good")});
    EXPECT_EQ(results[0].status, Status::launch_error);
    EXPECT_EQ(results[1].samples_ms.size(), 20U);
}

TEST_F(Evaluating, ADisturbedRunIsRepeatedButNotForEver) {
    hardware.disturbed_runs = 10;
    EXPECT_EQ(measure({}).samples_ms, std::vector<float>(5, 1));
    hardware.disturbed_runs = 1000;
    EXPECT_EQ(measure({}).status, Status::launch_error);
}

TEST_F(Evaluating, AnImpossibleTimeIsAWrongResult) {
    for (const double time_ms : {0.0, -1.0, HUGE_VAL, not_measured})
        EXPECT_EQ(measure({.time_ms = time_ms}).status, Status::wrong_result) << time_ms;
}

TEST_F(Evaluating, AShortKernelIsLaunchedManyTimesForEachSample) {
    EXPECT_EQ(measure({.time_ms = 0.001}).samples_ms.size(), 5U);
    EXPECT_GT(hardware.kernels["kernel"].launches, 5U * 32);
}

TEST_F(Evaluating, AKernelThatWorksInPlaceGetsARestoredBufferForEachLaunch) {
    open({.y = "access = 'read_write', fill = 1, expect = '1 + 2 * x[i]'"});
    EXPECT_EQ(measure({.time_ms = 0.001, .accumulates = true}).status, Status::ok);
    EXPECT_EQ(hardware.kernels["kernel"].launches, hardware.runs);
    EXPECT_EQ(hardware.kernels["kernel"].largest_output, 1 + 2 * 64);
}

TEST_F(Evaluating, AColdCacheIsFlushedBeforeEachTimedLaunch) {
    open({.tables = "[measure]\ncache = 'cold'\nsamples = 2\n"});
    EXPECT_EQ(measure({.time_ms = 0.001}).samples_ms.size(), 2U);
    EXPECT_EQ(hardware.copies, 2U);
    EXPECT_EQ(hardware.kernels["kernel"].launches, 4U) << "two are timed, and two verified";
}

TEST_F(Evaluating, OutputsComeBackEvenIfWrong) {
    open();
    const Outcome outcome =
        evaluator->evaluate({.mode = Request::Mode::verify,
                             .configurations = {hardware.add("bad", {FakeFault::wrong_output})},
                             .return_outputs = true});
    ASSERT_EQ(outcome.outputs.size(), 1U);
    EXPECT_EQ(outcome.outputs[0].name, "y");
    EXPECT_EQ(load_integer(ElementType::int32, outcome.outputs[0].array.data.data(), 3), 9);
    EXPECT_EQ(hardware.kernels["bad"].launches, 1U);
}

}  // namespace
}  // namespace tutti::detail::testing
