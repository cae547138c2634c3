#include <gtest/gtest.h>

#include <cmath>

#include "evaluation/screening.h"
#include "support/fake_device.h"

namespace tutti::detail::testing {
namespace {

/// The fake kernel works on words, whatever their type, so nothing is verified.
class Shortcuts : public ::testing::Test {
protected:
    void open(const std::string& y, const std::string& measure = "") {
        const Scratch scratch;
        scratch.write("k.cl",
                      "__kernel void k(__global float* y, __global const float* x) { y[mode] = 0; }\n");
        job_ = prepare_job(
            scratch.write("job.toml",
                          "kernel = { file = 'k.cl', function = 'k', problem_size = 4096, block = 1 }\n"
                          "parameters = { mode = 'range(64)' }\nmeasure = { " +
                              measure +
                              " }\n"
                              "arguments = [{ name = 'y', size = 8, " +
                              y +
                              " },"
                              " { name = 'x', type = 'int32', size = 8, fill = 1 }]\n"),
            {}, /*no_verify=*/true);
        DeviceInfo info = fake_device_info();
        info.model = generic_device(Backend("opencl"));
        set_value(info.model.attributes, "multiprocessors", std::int64_t{4});
        evaluator_ = std::make_unique<Evaluator>(
            job_, info,
            OpenDevices{std::make_unique<FakeDevice>(hardware), std::make_unique<FakeDevice>(hardware)},
            WorkloadCache(cache_.get()), [](const Step&) {});
    }

    std::vector<Measurement> measure_all(const std::vector<FakeKernel>& kernels) {
        request.configurations.clear();
        for (const FakeKernel& kernel : kernels)
            request.configurations.push_back(hardware.add(std::to_string(hardware.kernels.size()), kernel));
        return evaluator_->evaluate(request).measurements;
    }
    Measurement measure(const FakeKernel& kernel) { return measure_all({kernel}).at(0); }

    FakeHardware hardware;
    Request request{.may_experiment = true};

private:
    Job job_;
    FileDescriptor cache_ = anonymous_file();
    std::unique_ptr<Evaluator> evaluator_;
};

constexpr const char* floats_in_place = "type = 'float32', access = 'read_write', fill = 0";
constexpr const char* written_floats = "type = 'float32', access = 'write'";

FakeKernel steady() { return {.time_ms = 0.01, .accumulates = true}; }

/// As one that sorts: it has less to do the second time.
FakeKernel quick_on_old_values() {
    return {.accumulates = true,
            .timing = [](const Launch&, std::int32_t y) { return y == 0 ? 0.01 : 0.002; }};
}

bool was_restored(const Measurement& measurement) {
    return find_value(measurement.extras, "restored") == nullptr;
}

FakeKernel taking(double whole_ms) {
    return {.timing = [=](const Launch& launch, std::int32_t) {
        return whole_ms * static_cast<double>(launch.grid[0]) / 4096;
    }};
}

TEST_F(Shortcuts, OnlyAKernelWhoseTimeIgnoresItsValuesGoesUnrestored) {
    open(floats_in_place);
    EXPECT_FALSE(was_restored(measure(steady())));
    const Measurement sorter = measure(quick_on_old_values());
    EXPECT_TRUE(was_restored(sorter));
    EXPECT_FLOAT_EQ(sorter.time_ms, 0.01);
}

TEST_F(Shortcuts, AFinalRestoresForAllIfOneNeedsIt) {
    open(floats_in_place);
    request.mode = Request::Mode::interleave;
    EXPECT_TRUE(std::ranges::all_of(measure_all({steady(), quick_on_old_values(), steady()}), was_restored));
    EXPECT_TRUE(std::ranges::none_of(measure_all({steady(), steady()}), was_restored));
}

TEST_F(Shortcuts, CountersAreAlwaysRestored) {
    open("type = 'int32', access = 'read_write', fill = 0");
    measure(steady());
    EXPECT_EQ(hardware.kernels.at("0").largest_output, 2);
}

TEST_F(Shortcuts, TheKeySettlesRestoring) {
    open(floats_in_place, "restore = true");
    measure(steady());
    EXPECT_EQ(hardware.kernels.at("0").largest_output, 2);
    open(floats_in_place, "restore = false");
    EXPECT_FLOAT_EQ(measure(quick_on_old_values()).time_ms, 0.002);
}

TEST_F(Shortcuts, ALoserIsEstimatedOncePartsHaveProvedToPredict) {
    open(written_floats);
    request.may_estimate = true;
    request.best_ms = 20;
    for (int k = 0; k < 6; ++k) EXPECT_FALSE(measure(taking(40)).estimate);
    const Measurement loser = measure(taking(30));
    EXPECT_TRUE(loser.estimate);
    EXPECT_NEAR(loser.time_ms, 30, 0.01);
    EXPECT_EQ(hardware.kernels.at("6").launches, 1U);
    EXPECT_FALSE(measure(taking(20.1)).estimate);
    request.may_estimate = false;
    EXPECT_FALSE(measure(taking(30)).estimate);
}

TEST_F(Shortcuts, NothingIsEstimatedWherePartsPredictBadly) {
    open(written_floats);
    request.may_estimate = true;
    request.best_ms = 20;
    // Every second kernel has a loop that covers the whole problem with any grid.
    for (int k = 0; k < 20; ++k)
        EXPECT_FALSE(measure(k % 2 == 0 ? taking(90) : FakeKernel{.time_ms = 90}).estimate);
}

TEST_F(Shortcuts, NothingIsEstimatedWhereTheFirstBlocksHaveLessWork) {
    const auto triangular = [](double whole_ms, bool starts_heavy) {
        return FakeKernel{.timing = [=](const Launch& launch, std::int32_t) {
            const double part = static_cast<double>(launch.grid[0]) / 4096;
            return whole_ms * part * (starts_heavy ? 2 - part : part);
        }};
    };
    open(written_floats);
    request.may_estimate = true;
    request.best_ms = 20;
    for (int k = 0; k < 6; ++k) measure(triangular(21, false));
    EXPECT_FLOAT_EQ(measure(triangular(10, true)).time_ms, 10);
}

TEST(PartialLaunch, KeepsTheFirstBlocksInWholeClusters) {
    const DeviceModel model{.attributes = {{"multiprocessors", std::int64_t{132}}}};
    const PartialLaunch part =
        partial_launch({{.grid = {64, 96, 1}, .cluster = {1, 3, 1}}}, model).value_or(PartialLaunch{});
    EXPECT_EQ(part.launch.grid, (std::array<std::size_t, 3>{64, 6, 1}));
    EXPECT_DOUBLE_EQ(part.scale, 47.0 / 3);
    EXPECT_FALSE(partial_launch({{.grid = {1000, 1, 1}}}, model));
    EXPECT_FALSE(partial_launch({{.grid = {100000, 1, 1}, .cooperative = true}}, model));
    EXPECT_FALSE(partial_launch(std::vector<Launch>(2, {.grid = {100000, 1, 1}}), model));
}

}  // namespace
}  // namespace tutti::detail::testing
