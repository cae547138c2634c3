#pragma once

#include <optional>

#include "protocol/messages.h"

namespace tutti::detail {

struct Incoming {
    Rank from = 0;
    ToCoordinator message;
};

/// The coordinator's view of the job: real ranks, or simulated ones under a clock of their own.
class Transport {
public:
    virtual ~Transport() = default;

    virtual Rank ranks() const = 0;
    /// In seconds, from any origin.
    virtual double now() const = 0;
    /// Never waits for the receiver.
    virtual void send(Rank rank, ToWorker message) = 0;
    virtual void broadcast(const ToWorker& message) = 0;
    /// Nothing once the deadline has passed and no message is waiting.
    virtual std::optional<Incoming> receive(double deadline) = 0;
    /// Lets a strategy that works in the background get on. A simulated clock stands still meanwhile.
    virtual void pause() = 0;
};

}  // namespace tutti::detail
