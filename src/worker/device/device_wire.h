#pragma once

#include <string>
#include <variant>
#include <vector>

#include "evaluation/request.h"

// What passes between a worker and its device and probe processes. A device process is sent its DeviceInfo,
// and then requests. It answers each with a Step before all that it does, and at last with another reply.

namespace tutti::detail {

/// The process failed during `step`, and is gone.
struct Fault {
    Step step;
    Status status = Status::crash;
    std::string message;
    bool is_the_machines = false;  ///< A system call of tutti's own failed.

    template <class Archive>
    void serialize(Archive& archive) {
        archive(step, status, message, is_the_machines);
    }
};

/// An InputError in the device process.
struct Refusal {
    std::string message;

    template <class Archive>
    void serialize(Archive& archive) {
        archive(message);
    }
};

using DeviceReply = std::variant<Step, Outcome, Fault, Refusal>;

struct ProbeReply {
    std::vector<DeviceInfo> devices;
    std::string problem;
    bool is_broken = false;  ///< The backend is not just absent.

    template <class Archive>
    void serialize(Archive& archive) {
        archive(devices, problem, is_broken);
    }
};

/// A repeated step is announced again only after this long, so its time limit is longer by as much.
inline constexpr double step_repeat_seconds = 0.1;

/// Defined for DeviceInfo, Request, DeviceReply and ProbeReply.
template <class Message>
std::string pack(const Message& message);
template <class Message>
Message unpack(std::string bytes);

}  // namespace tutti::detail
