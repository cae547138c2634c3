#include "worker/device/device_server.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cstdlib>
#include <fstream>
#include <functional>
#include <system_error>

#include "core/hash.h"
#include "core/process.h"
#include "evaluation/evaluator.h"
#include "worker/application/application_evaluator.h"
#include "worker/device/device_files.h"
#include "worker/device/device_wire.h"
#include "worker/device/machine_faults.h"

namespace tutti::detail {
namespace {

/// Where ChildSetup::extra_descriptor arrives.
constexpr int files_descriptor = 4;

/// Held for a whole request, so that ranks and jobs that share a device never time at once.
FileDescriptor lock_device(const DeviceInfo& device) {
    const std::string path =
        fmt::format("{}/tutti-{}-{}.lock", temporary_files_folder(), ::getuid(), hash_of(device.uuid));
    FileDescriptor lock(::open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600));
    if (!lock || ::flock(lock.get(), LOCK_EX) != 0)
        fail_with_errno("cannot take turns on the device through TMPDIR: " + path);
    return lock;
}

void prepare_for_faults() {
    const rlimit no_core_dumps{0, 0};
    if (::setrlimit(RLIMIT_CORE, &no_core_dumps) != 0) fail_with_errno("cannot turn off core dumps");
    // When a kernel eats all memory, this process is the one to end. Sandboxes may refuse the hint.
    std::ofstream("/proc/self/oom_score_adj") << 1000;
}

/// Keeps the parent told of the step in hand, without a message for each launch of a short kernel.
class StepReporter {
public:
    explicit StepReporter(Channel& parent) : parent_(parent) {}

    void announce(const Step& step) {
        const double now = steady_seconds();
        if (step == last_ && now - sent_at_ < step_repeat_seconds) return;
        last_ = step;
        sent_at_ = now;
        parent_.send(pack<DeviceReply>(step));
    }
    const Step& last() const { return last_; }

private:
    Channel& parent_;
    Step last_{Step::Activity::opening};
    double sent_at_ = 0;
};

std::function<Outcome(const Request&)> open_evaluator(const Job& job, const DeviceInfo& device,
                                                      const DeviceFiles& files, const Announce& announce) {
    // An application opens the device itself, and may need to have it alone.
    if (job.application)
        return std::bind_front(&ApplicationEvaluator::evaluate, ApplicationEvaluator(job, device, announce));
    const Language language = source_of(job, Role::kernel, device.model.backend).language;
    return std::bind_front(
        &Evaluator::evaluate,
        std::make_shared<Evaluator>(job, device, OpenDevices{open_device(device, language), open_cpu(device)},
                                    WorkloadCache(files.workload_cache.get()), announce));
}

/// Skips destructors, which would call into a driver that may have failed.
[[noreturn]] void report_and_exit(Channel& parent, const DeviceReply& last_words) {
    parent.send(pack(last_words));
    ::_exit(EXIT_FAILURE);
}

}  // namespace

int serve_device() {
    Channel parent = adopt_parent_channel();
    StepReporter steps(parent);
    // Outside the `try`, so that an exception does not destroy them: see report_and_exit.
    Job job;
    DeviceFiles files;
    std::function<Outcome(const Request&)> evaluate;
    try {
        prepare_for_faults();
        const auto device = unpack<DeviceInfo>(parent.receive().bytes);
        files = accept_device_files(FileDescriptor(files_descriptor));
        job = read_sealed_job(files.job.get());
        evaluate = open_evaluator(job, device, files, [&](const Step& step) { steps.announce(step); });
        while (true) {
            Channel::Reply message = parent.receive();
            if (message.state != Channel::State::received) ::_exit(EXIT_SUCCESS);
            const auto request = unpack<Request>(std::move(message.bytes));
            steps.announce({Step::Activity::waiting, 0, -1});
            const FileDescriptor lock = lock_device(device);
            parent.send(pack<DeviceReply>(evaluate(request)));
        }
    } catch (const InputError& error) {
        report_and_exit(parent, Refusal{error.what()});
    } catch (const DeviceError& error) {
        report_and_exit(parent, Fault{steps.last(), error.status(), error.what()});
    } catch (const std::system_error& error) {
        // In the other steps, it may have come from the user's C++.
        const bool is_own = steps.last().activity == Step::Activity::preparing ||
                            steps.last().activity == Step::Activity::loading;
        report_and_exit(parent, Fault{steps.last(), Status::crash, error.what(), is_own});
    } catch (const std::exception& error) {
        report_and_exit(parent, Fault{steps.last(), Status::crash, error.what()});
    }
}

}  // namespace tutti::detail
