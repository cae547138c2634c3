#include <algorithm>
#include <cstdio>

#include "backends/traits.h"
#include "cli/device_options.h"
#include "cluster/rank_process.h"
#include "program/prepare.h"
#include "protocol/node.h"
#include "tuning/run_loop.h"
#include "worker/worker.h"

namespace tutti::detail {
namespace {

RunEnding list_devices(Transport& transport, const std::string& job_path) {
    const std::vector<Hello> hellos =
        greet(transport, job_path.empty() ? std::nullopt : std::optional(prepare_job(job_path)));
    if (std::ranges::all_of(hellos, [](const Hello& hello) { return hello.devices.empty(); })) {
        throw std::runtime_error(no_device_message(hellos));
    }
    const Binding binding = job_path.empty() ? bind_ranks_without_job(hellos) : bind_ranks(hellos);
    std::fputs(describe_ranks(hellos, binding).c_str(), stdout);
    for (const BackendTraits& backend : all_backends()) {
        if (!backend.caveat.empty()) std::puts(backend.caveat.c_str());
    }
    for (const std::string& warning : binding.warnings) warn(warning);
    return {};
}

const Command devices_command{
    "devices", "Show each rank's devices, their limits and memory, and which rank drives which",
    "  tutti devices\n  srun --gpus-per-task=1 tutti devices job.toml",
    [](Options& options) -> Command::Action {
        const auto job_path = std::make_shared<std::string>();
        const auto devices = std::make_shared<Devices>();
        options.add("job", job_path.get(), "Show the binding that `tune` would use for this job");
        add_device_options(options, *devices);
        return [=] {
            return run_on_all_ranks(
                {[&](Rank rank, Outbox& outbox) { return start_worker(rank, filter_of(*devices), outbox); },
                 [&](Transport& transport) { return list_devices(transport, *job_path); }});
        };
    }};

}  // namespace
}  // namespace tutti::detail
