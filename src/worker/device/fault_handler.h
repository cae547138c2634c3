#pragma once

#include <map>
#include <optional>
#include <stdexcept>
#include <vector>

#include "worker/device/device_process.h"

namespace tutti::detail {

/// The device, not a configuration, is at fault.
class SickDevice : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// Decides who is to blame when something fails: the configuration, one before it, the job or the device.
/// After a failure it makes a health check: it verifies again a configuration that is known to run well.
class FaultHandler {
public:
    FaultHandler(const Job& job, const DeviceInfo& device, DeviceLink& link);

    /// Every configuration gets a measurement. `known_good` is one that ran well on another device of this
    /// model. Throws SickDevice, or InputError if the reference fails.
    Outcome evaluate(std::uint32_t campaign, const Request& request,
                     const std::optional<CompiledConfiguration>& known_good);

private:
    Outcome evaluate_on_sound_device(std::uint32_t campaign, const Request& request,
                                     const std::optional<CompiledConfiguration>& known_good);
    /// The notes on the verification; none if no configuration got as far as trustworthy expected values.
    NamedValues assess(const Request& request, const Outcome& outcome);
    /// Goes on without each configuration that ends the process.
    Outcome isolate_faults(Request request);
    Measurement blame(const Fault& fault, const Request& request) const;
    /// A health check cannot show a full disk, since its own files exist already.
    void require_storage() const;
    void remember_health_check(std::uint32_t campaign, const Request& request, const Outcome& outcome);
    /// Notes the outcome. A check costs an application a whole run, which one failure is not worth if it is
    /// long.
    bool is_worth_a_check(const Outcome& outcome);
    std::vector<Request> health_checks_for(std::uint32_t campaign, const Request& request,
                                           const Outcome& outcome,
                                           const std::optional<CompiledConfiguration>& known_good) const;

    const Job& job_;
    const DeviceInfo& device_;
    DeviceLink& link_;
    /// For each campaign, the first and the latest configuration that ran well here: one alone might be
    /// flaky.
    std::map<std::uint32_t, std::vector<Request>> health_checks_;
    float latest_run_ms_ = 0;
    int unchecked_failures_ = 0;
    bool has_experiment_failed_ = false;
};

}  // namespace tutti::detail
