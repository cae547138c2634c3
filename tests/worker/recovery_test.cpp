// The fault handler and the evaluator together, on the fake device.

#include <gtest/gtest.h>

#include "support/fake_device.h"
#include "worker/device/fault_handler.h"

namespace tutti::detail::testing {
namespace {

/// Stands for the device process: a DeviceError ends it, and the next request opens the device anew.
class InProcessLink final : public DeviceLink {
public:
    InProcessLink(const Job& job, FakeHardware& hardware) : job_(job), hardware_(hardware) {}

    DeviceAnswer evaluate(const Request& request) override {
        if (!evaluator_)
            evaluator_ = fake_evaluator(job_, hardware_, WorkloadCache(cache_.get()),
                                        [this](const Step& step) { step_ = step; });
        try {
            return evaluator_->evaluate(request);
        } catch (const DeviceError& error) {
            restart();
            return Fault{step_, error.status(), error.what()};
        }
    }
    void restart() override { evaluator_.reset(); }

private:
    const Job& job_;
    FakeHardware& hardware_;
    FileDescriptor cache_ = anonymous_file();
    Step step_;
    std::unique_ptr<Evaluator> evaluator_;
};

class Recovery : public ::testing::Test {
protected:
    std::vector<Measurement> measure(std::vector<CompiledConfiguration> configurations) {
        request.configurations = std::move(configurations);
        return handler.evaluate(0, request, std::nullopt).measurements;
    }

    Job job = fake_job({.y = "access = 'write'"});
    DeviceInfo info = fake_device_info();
    FakeHardware hardware;
    InProcessLink link{job, hardware};
    FaultHandler handler{job, info, link};
    Request request{.expected_from = hardware.add("baseline")};
};

TEST_F(Recovery, AStickyFaultInAFinalCostsOnlyItsConfiguration) {
    request.mode = Request::Mode::interleave;
    const std::vector<Measurement> results = measure(
        {hardware.add("before"), hardware.add("bad", {.fault = FakeFault::sticky, .good_launches = 3}),
         hardware.add("after", {.time_ms = 2})});
    EXPECT_EQ(results[0].time_ms, 1);
    EXPECT_EQ(results[1].status, Status::crash);
    EXPECT_EQ(results[2].time_ms, 2);
    EXPECT_EQ(hardware.kernels["baseline"].launches, 1U);
}

TEST_F(Recovery, AFaultOfTheBaselineSaysSo) {
    hardware.kernels["baseline"].fault = FakeFault::sticky;
    EXPECT_EQ(measure({hardware.add("good")})[0].message, "the baseline failed: an illegal memory access");
}

TEST_F(Recovery, ADeadDeviceBlamesNoConfiguration) {
    EXPECT_EQ(measure({hardware.add("first")})[0].status, Status::ok);
    hardware.is_dead = true;
    EXPECT_THROW(measure({hardware.add("second")}), SickDevice);
}

}  // namespace
}  // namespace tutti::detail::testing
