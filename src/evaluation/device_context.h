#pragma once

#include <array>
#include <memory>

#include "evaluation/device_comparer.h"
#include "evaluation/request.h"

namespace tutti::detail {

struct OpenDevices {
    std::unique_ptr<Device> tested;
    std::unique_ptr<Device> host;  ///< Runs a reference or verifier that is host code.
};

/// The open devices of a device process, and the tools that every configuration shares.
class DeviceContext {
public:
    DeviceContext(const Job& job, DeviceInfo info, OpenDevices devices, Announce announce);

    const Job& job() const { return job_; }
    const DeviceInfo& info() const { return info_; }
    Language language_of(Role role) const { return source_of(job_, role, info_.model.backend).language; }
    /// The CPU for a host reference or verifier, else the device under test.
    Device& device_for(Role role);
    /// Null until there is a support program.
    DeviceComparer* comparer() { return comparer_.get(); }

    void load_support(const Binary& binary);
    /// Pushes the kernel's data out of the device's caches, by copying a larger buffer.
    void flush_cache();
    /// Values left from the launch before can be the right ones, and hide a missing barrier. Does nothing
    /// without a support program.
    void spoil_shared_memory();

    /// The steps that follow belong to the request's configuration at this position.
    void turn_to(std::uint32_t position) { position_ = position; }
    /// Tells the parent what comes next, with the job's time limit for it times `launches`.
    void begin(Step::Activity activity, unsigned launches = 1);
    void begin_within(double seconds, Step::Activity activity);
    Step::Activity activity() const { return activity_; }

private:
    const Job& job_;
    DeviceInfo info_;
    Announce announce_;
    std::uint32_t position_ = 0;
    Step::Activity activity_ = Step::Activity::preparing;
    std::unique_ptr<Device> device_;
    std::unique_ptr<Device> host_;
    std::unique_ptr<Module> support_;
    std::unique_ptr<DeviceComparer> comparer_;
    std::unique_ptr<Sequence> spoiler_;
    bool can_spoil_ = true;
    std::array<std::unique_ptr<Buffer>, 2> flush_buffers_;
};

}  // namespace tutti::detail
