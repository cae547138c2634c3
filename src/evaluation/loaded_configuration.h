#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "backends/nvml.h"
#include "evaluation/user_verifier.h"
#include "evaluation/workload_supply.h"

namespace tutti::detail {

/// One configuration, loaded on the device and bound to its buffers. A failure of its own is a DeviceError.
class LoadedConfiguration {
public:
    LoadedConfiguration(DeviceContext& context, WorkloadSupply& supply, const Request& request,
                        const CompiledConfiguration& compiled, Measurement& measurement);

    /// Launches once on fresh buffers and checks all of them.
    void verify();
    /// The same on many launches.
    void audit();
    /// Times it without a check.
    void preview();
    /// The time of the whole launch, as a part of its grid suggests.
    std::optional<double> predict_time();
    /// Finds out whether short launches may follow each other without restoring the arrays that they update.
    bool can_skip_restoring();
    /// From now on, samples do so.
    void skip_restoring();
    /// Adds one sample to the measurement.
    void sample();
    void measure_error();
    void measure_energy(const Nvml& sensors);
    /// Equal for two configurations that launch the same code in the same way.
    std::string identity(const Binary& binary) const;
    /// Of the launch that `verify` made.
    std::vector<SavedOutput> outputs() const;

private:
    /// Gets the buffers, and plans the launches on them.
    void bind();
    /// What is wrong with the buffers after a launch, if anything. Other failures are thrown.
    std::optional<DeviceError> launch_and_check();
    /// After a wrong result, launches a few more times. Gives a remark for the message if one differs.
    std::string look_for_another_answer();
    /// The milliseconds of one launch. An experiment finds the arrays as they are.
    double time_of(Sequence& sequence, Step::Activity activity);
    /// The same for a sample.
    double run(Sequence& sequence);
    bool restores_each_launch() const;

    DeviceContext& context_;
    WorkloadSupply& supply_;
    const Request& request_;
    const CompiledConfiguration& compiled_;
    Measurement& measurement_;
    Scope scope_;
    std::unique_ptr<Workload> workload_;
    std::unique_ptr<Module> module_;
    std::vector<Launch> launches_;
    std::unique_ptr<Sequence> once_;
    std::unique_ptr<Sequence> batch_;  ///< Several launches in a row, if one is too short to time.
    std::optional<double> first_launch_ms_;
    std::optional<UserVerifier> verifier_;
    bool calibrated_ = false;
    bool skips_restoring_ = false;
    bool was_right_ = false;
};

}  // namespace tutti::detail
