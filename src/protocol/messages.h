#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "core/device_info.h"
#include "core/measurement.h"
#include "job/job.h"
#include "program/program.h"

// A run goes: Welcome, Hello, Assign; then campaigns, leases and programs flow with no barrier until Stop.
// Messages between two ranks arrive in order. Points refer to Job::parameters.

namespace tutti::detail {

using Rank = std::int32_t;
using TaskId = std::uint64_t;

/// Which devices a rank may use. It comes from that rank's own command line.
struct DeviceFilter {
    std::optional<Backend> backend;
    std::string platform;  ///< Part of an OpenCL platform's name.
    std::string device;    ///< Part of a device's name, or its ordinal.
    bool compile_only = false;
};

struct Welcome {
    std::optional<Job> job;  ///< None for `tutti devices`, which lists every backend.

    template <class Archive>
    void serialize(Archive& archive) {
        archive(job);
        if (job) archive(job->arrays);
    }
};

struct MemoryLimit {
    std::uint64_t bytes = 0;  ///< 0 for none.
    std::string group;        ///< The ranks of a host that name the same one share the limit.
};

struct Hello {
    std::string host;
    std::vector<std::uint32_t> cpus;  ///< The rank's affinity mask.
    std::uint32_t host_cpus = 0;
    std::vector<DeviceInfo> devices;      ///< All it sees of the first of the job's backends that has any.
    std::vector<std::string> toolchains;  ///< What it can compile for.
    std::vector<std::string> notes;       ///< Why a backend offered nothing.
    std::vector<std::string> warnings;    ///< Why a GPU that is there is not offered.
    MemoryLimit memory;

    template <class Archive>
    void serialize(Archive& archive) {
        archive(host, cpus, host_cpus, devices, toolchains, notes, warnings, memory.bytes, memory.group);
    }
};

struct Assign {
    std::vector<DeviceInfo> devices;  ///< `device` in other messages is a position here.
    std::uint32_t compile_slots = 1;
    bool announce_starts = false;  ///< Send Starting before each trial, and wait for Proceed.

    template <class Archive>
    void serialize(Archive& archive) {
        archive(devices, compile_slots, announce_starts);
    }
};

/// Reaches a rank before any other message about the campaign.
struct OpenCampaign {
    std::uint32_t campaign = 0;
    NamedValues constants;
    DeviceModel model;

    template <class Archive>
    void serialize(Archive& archive) {
        archive(campaign, constants, model);
    }
};

/// A candidate is run without comparing it to a baseline. In a job that is verified against the baseline or a
/// reference kernel, the campaign's other tasks are compiled but wait until one is confirmed.
struct SetBaseline {
    std::uint32_t campaign = 0;
    Point point;
    bool confirmed = false;

    template <class Archive>
    void serialize(Archive& archive) {
        archive(campaign, point, confirmed);
    }
};

/// The time to beat on one device, by which clear losers are cut short. Never sent unless time decides.
struct SetBest {
    std::uint32_t campaign = 0;
    std::uint32_t device = 0;
    double time_ms = 0;

    template <class Archive>
    void serialize(Archive& archive) {
        archive(campaign, device, time_ms);
    }
};

struct Task {
    enum class Kind : std::uint8_t {
        trial,     ///< Verify and time one point.
        retime,    ///< The same for a point known to be good, never cut short, ahead of waiting trials.
        final,     ///< Verify and time all points, interleaved.
        check,     ///< Only verify one point, with `other_constants` in place of the campaign's.
        audit,     ///< Only verify one point, on many launches. Its extras say how many.
        sanitize,  ///< Only run one point under the backend's memory and race checkers.
    };
    TaskId id = 0;
    Kind kind = Kind::trial;
    std::uint32_t campaign = 0;
    std::uint32_t device = 0;
    std::vector<Point> points;
    NamedValues other_constants;

    template <class Archive>
    void serialize(Archive& archive) {
        archive(id, kind, campaign, device, points, other_constants);
    }
};

/// A device runs its tasks as their programs become ready.
struct Lease {
    std::vector<Task> tasks;

    template <class Archive>
    void serialize(Archive& archive) {
        archive(tasks);
    }
};

/// Drops tasks that have not started. One that has started is still answered.
struct Revoke {
    std::vector<TaskId> tasks;

    template <class Archive>
    void serialize(Archive& archive) {
        archive(tasks);
    }
};

struct TaskDone {
    TaskId id = 0;
    std::vector<Measurement> measurements;  ///< One for each point.

    template <class Archive>
    void serialize(Archive& archive) {
        archive(id, measurements);
    }
};

/// A trial's time before it can be verified. It only guides the search, and TaskDone follows.
struct Previewed {
    TaskId id = 0;
    double time_ms = 0;  ///< NaN if it does not compile.
    double compile_ms = 0;

    template <class Archive>
    void serialize(Archive& archive) {
        archive(id, time_ms, compile_ms);
    }
};

struct Starting {
    TaskId id = 0;

    template <class Archive>
    void serialize(Archive& archive) {
        archive(id);
    }
};

struct Proceed {
    TaskId id = 0;

    template <class Archive>
    void serialize(Archive& archive) {
        archive(id);
    }
};

/// A program that the sender has neither in memory nor in its cache. It asks once, until a Delivery comes.
struct NeedProgram {
    std::string key;
    std::string toolchain;
    std::uint32_t campaign = 0;
    Point point;
    NamedValues other_constants;
    bool urgent = false;  ///< A baseline or a final is waiting for it.
    /// A reference, verifier or support program, which the sender would compile itself if it were healthy.
    std::optional<Program> helper;

    template <class Archive>
    void serialize(Archive& archive) {
        archive(key, toolchain, campaign, point, other_constants, urgent, helper);
    }
};

/// Find or compile the program, deliver it to `recipient`, which may be this rank, and answer with Built.
/// A rank that has the program, or is compiling it, does not compile it again.
struct Build {
    NeedProgram program;
    Rank recipient = 0;

    template <class Archive>
    void serialize(Archive& archive) {
        archive(program, recipient);
    }
};

struct Built {
    std::string key;
    double compile_ms = 0;      ///< 0 unless this Build caused a compile.
    bool refused = false;       ///< This rank cannot make the program, so the recipient must build it itself.
    std::string machine_fault;  ///< Why this rank failed through no fault of the program; else empty.

    template <class Archive>
    void serialize(Archive& archive) {
        archive(key, compile_ms, refused, machine_fault);
    }
};

/// Goes straight from worker to worker.
struct Delivery {
    std::string key;
    Binary binary;
    ProgramOrigin origin = ProgramOrigin::compiled;

    template <class Archive>
    void serialize(Archive& archive) {
        archive(key, binary, origin);
    }
};

/// The device fails on a configuration known to be good. Its tasks are dropped unanswered.
struct DeviceLost {
    std::uint32_t device = 0;
    std::string reason;

    template <class Archive>
    void serialize(Archive& archive) {
        archive(device, reason);
    }
};

/// The job cannot go on, for example because its buffers do not fit. Only the coordinator prints it.
struct Fatal {
    std::string message;
    Ending ending = Ending::failed;

    template <class Archive>
    void serialize(Archive& archive) {
        archive(message, ending);
    }
};

/// A worker's warning, for rank 0 to show.
struct Warning {
    std::string message;

    template <class Archive>
    void serialize(Archive& archive) {
        archive(message);
    }
};

/// Facts that a worker has learned about a campaign, for its record. They replace any of the same name.
struct CampaignNotes {
    std::uint32_t campaign = 0;
    NamedValues notes;
    std::map<std::string, std::string> attachments;  ///< What the notes name.

    template <class Archive>
    void serialize(Archive& archive) {
        archive(campaign, notes, attachments);
    }
};

/// Sent several times in each lease_timeout, from Assign on.
struct Heartbeat {
    template <class Archive>
    void serialize(Archive& /*archive*/) {}
};

struct RunEnding {
    Ending kind = Ending::done;
    std::string message;  ///< Why it is not done.
};

struct Stop {
    RunEnding ending;

    template <class Archive>
    void serialize(Archive& archive) {
        archive(ending.kind, ending.message);
    }
};

using ToWorker = std::variant<Welcome, Assign, OpenCampaign, SetBaseline, SetBest, Lease, Revoke, Proceed,
                              Build, Delivery, Stop>;
using ToCoordinator = std::variant<Hello, TaskDone, Previewed, Starting, NeedProgram, Built, DeviceLost,
                                   Fatal, Warning, CampaignNotes, Heartbeat>;

/// How a worker speaks. Safe to call from any thread.
class Outbox {
public:
    virtual ~Outbox() = default;
    virtual void to_coordinator(ToCoordinator message) = 0;
    virtual void to_worker(Rank rank, ToWorker message) = 0;
};

/// One rank's worker. It runs on threads of its own; destroying it kills its children promptly.
class Worker {
public:
    virtual ~Worker() = default;
    /// Returns at once.
    virtual void deliver(ToWorker message) = 0;
};

}  // namespace tutti::detail
