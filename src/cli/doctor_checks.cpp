#include "cli/doctor_checks.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <filesystem>

#include "backends/traits.h"
#include "cli/doctor_trials.h"
#include "core/clock.h"
#include "core/files.h"
#include "core/version.h"
#include "job/load.h"
#include "program/prepare.h"
#include "store/writer_lock.h"
#include "worker/device/device_probe.h"
#include "worker/single_run.h"
#include "worker/work_queue.h"

namespace tutti::detail {
namespace {

/// Precompiled headers and compilers' temporary files, for a few compiles at once.
constexpr std::uintmax_t least_scratch_bytes = std::uintmax_t{256} << 20;

Job test_job(const LanguageTraits& language) {
    const std::string file = "doctor" + language.extensions.front();
    const std::string text = fmt::format(
        "arguments = [{{ name = 'y', type = 'int32', size = 1, access = 'write', expect = 42 }}]\n"
        "measure = {{ samples = 2, compile_timeout = 30, run_timeout = 10 }}\n"
        "[kernel]\nfile = '{}'\nfunction = 'k'\n{}",
        file, language.is_host_code ? "" : "problem_size = 1\n");
    Job job = read_job({.path = "the test kernel", .folder = "/", .text = text}, {});
    // The time keeps the cache from answering in the compiler's place.
    const std::string body =
        fmt::format("{{ y[0] = {} > 0 ? 42 : 0; }}\n", std::llround(1e6 * steady_seconds()));
    give_file(job, file,
              language.is_host_code ? "void k(int *y) " + body
                                    : "#include \"tutti_prelude.h\"\nKERNEL void k(GLOBAL int *y) " + body);
    return prepare_job(std::move(job));
}

void examine_scratch(Hello& found) {
    try {
        const TemporaryFolder folder;
        write_file(folder.path() + "/probe", std::string(1 << 16, 'x'));
        const std::string parent = std::filesystem::path(folder.path()).parent_path();
        if (std::filesystem::space(parent).available >= least_scratch_bytes) {
            found.notes.push_back("scratch space in " + parent);
            return;
        }
        warn(fmt::format("{} has under {} MiB free; set TMPDIR to a folder with more room", parent,
                         least_scratch_bytes >> 20));
    } catch (const std::exception& error) {
        warn(fmt::format(
            "there is no scratch space ({}); set TMPDIR to a folder that exists on every node and has room",
            error.what()));
    }
}

void examine_lock(const std::string& results, Hello& found) {
    const ResultPaths paths(results);
    const std::string folder = std::filesystem::absolute(results).parent_path();
    std::error_code unseen;
    // Only rank 0 writes results, so the others need not see its folder.
    if (!std::filesystem::exists(paths.lock, unseen)) return;
    if (WriterLock::is_held(paths)) {
        found.notes.push_back("file locks in " + folder);
        return;
    }
    warn(fmt::format(
        "rank 0's lock in {} does not hold here, so two jobs could write one results file; keep results on a "
        "file system with locks (on Lustre, one mounted with flock)",
        folder));
}

void examine_device(const DeviceInfo& device, bool is_thorough, const std::stop_token& stop, Hello& found) {
    const BackendTraits& backend = traits_of(device.model.backend);
    const std::string subject = fmt::format("{} on {}", backend.title, device.model.name);
    // The survey has said why.
    if (device.compiler.empty()) return;
    std::string failure;
    try {
        const DeviceFilter only{backend.backend, "", std::to_string(device.ordinal)};
        const Measurement result =
            run_single(test_job(backend.languages.front()), {}, {}, only, false, stop).measurement;
        if (result.status != Status::ok)
            failure = fmt::format("{}: {}", name_of(result.status), result.message);
    } catch (const std::runtime_error& error) {
        failure = error.what();
    }
    if (failure.empty()) {
        found.notes.push_back(fmt::format("{}, with {}", subject, device.compiler));
        if (is_thorough && !backend.is_cpu)
            std::ranges::move(try_thoroughly(device, stop), std::back_inserter(found.notes));
        return;
    }
    warn(fmt::format("{} cannot run a test kernel ({:.400}); {}", subject, failure, backend.device_mend));
}

class Examiner final : public Worker {
public:
    Examiner(DeviceFilter filter, std::string locked_results, bool is_thorough, Outbox& outbox)
        : filter_(std::move(filter)),
          locked_results_(std::move(locked_results)),
          is_thorough_(is_thorough),
          outbox_(outbox),
          queue_(outbox) {}

    void deliver(ToWorker message) override {
        if (std::holds_alternative<Welcome>(message)) queue_.post([this] { introduce(); });
        if (auto* assignment = std::get_if<Assign>(&message))
            queue_.post([this, bound = assignment->devices] { examine(bound); });
    }

private:
    void introduce() {
        hello_ = probe_.survey(nullptr, filter_, queue_.stop_token());
        outbox_.to_coordinator(hello_);
    }

    /// The devices that this rank would drive, and one of each other backend.
    std::vector<DeviceInfo> devices_to_try(std::vector<DeviceInfo> devices) const {
        for (const DeviceInfo& device : hello_.devices) {
            const auto shares_backend = [&](const DeviceInfo& other) {
                return other.model.backend == device.model.backend;
            };
            if (std::ranges::none_of(devices, shares_backend)) devices.push_back(device);
        }
        return devices;
    }

    void examine(const std::vector<DeviceInfo>& bound) {
        Hello found{.notes = {version_line()}};
        {
            const WarningScope faults([&](std::string_view fault) { found.warnings.emplace_back(fault); });
            examine_scratch(found);
            const bool has_scratch = found.warnings.empty();
            examine_lock(locked_results_, found);
            // Without it every test kernel would fail, and send the reader after the wrong mend.
            for (const DeviceInfo& device : has_scratch ? devices_to_try(bound) : std::vector<DeviceInfo>())
                examine_device(device, is_thorough_, queue_.stop_token(), found);
        }
        outbox_.to_coordinator(std::move(found));
    }

    DeviceFilter filter_;
    std::string locked_results_;
    bool is_thorough_;
    Outbox& outbox_;
    DeviceProbe probe_;
    Hello hello_;
    WorkQueue queue_;
};

}  // namespace

std::unique_ptr<Worker> start_examiner(DeviceFilter filter, std::string locked_results, bool is_thorough,
                                       Outbox& outbox) {
    return std::make_unique<Examiner>(std::move(filter), std::move(locked_results), is_thorough, outbox);
}

}  // namespace tutti::detail
