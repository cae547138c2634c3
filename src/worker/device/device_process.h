#pragma once

#include <memory>
#include <stop_token>
#include <variant>

#include "core/process.h"
#include "worker/device/device_files.h"
#include "worker/device/device_wire.h"
#include "worker/interrupted.h"

namespace tutti::detail {

using DeviceAnswer = std::variant<Outcome, Fault>;

/// Where requests are evaluated: something that can die, and start afresh.
class DeviceLink {
public:
    virtual ~DeviceLink() = default;
    /// Throws InputError for a fault in the job. After a Fault, the next request runs in a fresh process.
    virtual DeviceAnswer evaluate(const Request& request) = 0;
    virtual void restart() = 0;
};

/// The child process for one device. Use it from one thread, which outlives it.
class DeviceProcess final : public DeviceLink {
public:
    /// Starts the child at once, so that it opens the device while the first program compiles.
    DeviceProcess(const Job& job, const SealedJob& sealed_job, DeviceInfo device, std::stop_token stop);

    DeviceAnswer evaluate(const Request& request) override;
    void restart() override;
    /// In all, for other users of the device to finish.
    double seconds_waited() const { return seconds_waited_; }

private:
    DeviceAnswer evaluate_once(const Request& request);
    DeviceAnswer await_answer();
    Channel::Reply await_turn();
    Fault explain_silence(Channel::State state, const Step& step);

    const Job& job_;
    const SealedJob& sealed_job_;
    DeviceInfo device_;
    std::stop_token stop_;
    FileDescriptor workload_cache_ = anonymous_file();  ///< Held here, to outlive each child.
    std::unique_ptr<Child> child_;
    std::size_t programs_loaded_ = 0;
    double seconds_waited_ = 0;
    bool has_told_of_waiting_ = false;
};

}  // namespace tutti::detail
