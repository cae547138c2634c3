#pragma once

#include <atomic>
#include <functional>
#include <memory>

#include "protocol/messages.h"

namespace tutti::detail {

/// A binary in this rank's memory, which every configuration with the same program shares.
struct StoredProgram {
    Binary binary;
    ProgramOrigin origin = ProgramOrigin::compiled;
    std::atomic<bool> is_charged = false;

    /// Notes in a trial's measurement where its program came from. Only the first gets the compile's time.
    void charge(Measurement& measurement);
};

/// A program that has been ordered. Dropping the last handle cancels what has not begun.
class PendingProgram {
public:
    /// `on_arrival` is called on the supplier's thread.
    explicit PendingProgram(std::function<void()> on_arrival) : on_arrival_(std::move(on_arrival)) {}

    bool has_arrived() const { return has_arrived_; }
    /// Null until it has arrived.
    std::shared_ptr<StoredProgram> get() const { return has_arrived_ ? program_ : nullptr; }
    /// Call it once.
    void fulfil(std::shared_ptr<StoredProgram> program);

private:
    std::function<void()> on_arrival_;
    std::shared_ptr<StoredProgram> program_;
    std::atomic<bool> has_arrived_ = false;
};
using ProgramHandle = std::shared_ptr<PendingProgram>;

/// Where the task board orders programs. Each call returns at once, and the order is fulfilled later.
class ProgramSupplier {
public:
    virtual ~ProgramSupplier() = default;
    /// Comes before any order for the campaign.
    virtual void open(const OpenCampaign& campaign) = 0;
    /// `wanted` has no key yet.
    virtual void order(Role role, NeedProgram wanted, std::weak_ptr<PendingProgram> pending) = 0;
    virtual void order_support(const DeviceInfo& device, std::weak_ptr<PendingProgram> pending) = 0;
};

}  // namespace tutti::detail
