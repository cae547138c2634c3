#include "worker/device/fault_handler.h"

#include <gtest/gtest.h>

namespace tutti::detail {
namespace {

/// A device whose configurations are named for what they do to it.
class ScriptedDevice final : public DeviceLink {
public:
    DeviceAnswer evaluate(const Request& request) override {
        Outcome outcome;
        experiments += request.may_experiment ? 1 : 0;
        for (std::uint32_t k = 0; k < request.configurations.size(); ++k) {
            const std::string deed = to_text(request.configurations[k].values.front().second);
            ++launches[deed];
            if (!scripted_faults.empty()) {
                Fault fault = scripted_faults.back();
                scripted_faults.pop_back();
                return fault;
            }
            sick |= deed == "sickens";
            if (sick || deed == "crashes" || deed == "hangs" || std::exchange(about_to_crash_, false)) {
                restart();
                return Fault{
                    {Step::Activity::running, k}, deed == "hangs" ? Status::timeout : Status::crash, deed};
            }
            outcome.measurements.push_back(
                damaged_ || deed == "wrong" ? Measurement{Status::wrong_result, deed} : Measurement{});
            about_to_crash_ = deed == "crashes later";
            damaged_ |= deed == "damages";
        }
        return outcome;
    }
    void restart() override { about_to_crash_ = damaged_ = false; }

    std::map<std::string, int> launches;
    int experiments = 0;
    bool sick = false;
    std::vector<Fault> scripted_faults;  ///< These come first, whatever is launched.

private:
    bool about_to_crash_ = false;
    bool damaged_ = false;
};

class Blame : public ::testing::Test {
protected:
    static CompiledConfiguration doing(const std::string& deed) { return {{{"deed", deed}}, {}}; }

    std::vector<Status> run(const std::vector<std::string>& deeds,
                            const std::optional<CompiledConfiguration>& known_good = {}) {
        Request request{.may_experiment = true};
        for (const std::string& deed : deeds) request.configurations.push_back(doing(deed));
        std::vector<Status> statuses;
        for (const Measurement& m : handler.evaluate(0, request, known_good).measurements)
            statuses.push_back(m.status);
        return statuses;
    }

    Job job;
    DeviceInfo info;
    ScriptedDevice device;
    FaultHandler handler{job, info, device};
};

TEST_F(Blame, AFaultInAnExperimentIsNobodys) {
    device.scripted_faults = {{{Step::Activity::experimenting}, Status::timeout, "it hung"}};
    EXPECT_EQ(run({"runs"}), std::vector{Status::ok});
    EXPECT_EQ(run({"runs"}), std::vector{Status::ok});
    EXPECT_EQ(device.experiments, 1);
}

TEST_F(Blame, ACrashIsTriedTwiceAndAHangOnce) {
    EXPECT_EQ(run({"crashes"}), std::vector{Status::crash});
    EXPECT_EQ(run({"hangs"}), std::vector{Status::timeout});
    EXPECT_EQ(device.launches["crashes"], 2);
    EXPECT_EQ(device.launches["hangs"], 1);
}

TEST_F(Blame, ANeighbourIsNotBlamed) {
    run({"good"});
    for (const std::string culprit : {"crashes later", "damages"}) {
        run({culprit});
        EXPECT_EQ(run({"innocent"}), std::vector{Status::ok}) << culprit;
    }
    EXPECT_EQ(run({"wrong"}), std::vector{Status::wrong_result});
}

TEST_F(Blame, AFinalGoesOnWithoutThoseThatEndTheProcess) {
    EXPECT_EQ(run({"good", "crashes", "wrong", "hangs", "good"}),
              (std::vector{Status::ok, Status::crash, Status::wrong_result, Status::timeout, Status::ok}));
}

TEST_F(Blame, TheMachinesFaultsAreNoConfigurations) {
    const std::string killed = "the process was killed by signal 9 (Killed)";
    device.scripted_faults.assign(2, {{Step::Activity::running}, Status::crash, killed});
    EXPECT_EQ(run({"good"}), std::vector{Status::ok});
    device.scripted_faults.assign(4, {{Step::Activity::preparing}, Status::crash, killed});
    EXPECT_THROW(run({"good"}), SickDevice);
    device.scripted_faults.assign(2, {{Step::Activity::loading}, Status::crash, "too many open files", true});
    EXPECT_THROW(run({"good"}), SickDevice);
}

TEST_F(Blame, AFailedHealthCheckMeansASickDevice) {
    run({"good"});
    EXPECT_THROW(run({"sickens"}), SickDevice);
}

TEST_F(Blame, AnotherDevicesResultServesAsHealthCheck) {
    device.sick = true;
    EXPECT_THROW(run({"innocent"}, doing("good")), SickDevice);
}

}  // namespace
}  // namespace tutti::detail
