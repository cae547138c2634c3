#include <chrono>
#include <memory>

#include "cli/command.h"
#include "core/error.h"
#include "report/analysis/bars.h"
#include "report/output.h"
#include "report/text/job_status.h"
#include "slurm/queue.h"
#include "store/store.h"

namespace tutti::detail {
namespace {

struct StatusOptions {
    std::string results;
    bool json = false;
};

int run_status(const StatusOptions& given) {
    // Asked on both sides of the read, so that a job which starts or ends meanwhile is not called killed.
    const bool was_running = has_writer(given.results);
    const std::vector<QueuedJob> queued =
        was_running ? std::vector<QueuedJob>() : queued_jobs_writing(given.results);
    const bool is_to_come = !queued.empty() && !results_exist(given.results);
    const Results results = is_to_come ? Results() : load_for_ranking(given.results);
    const std::chrono::duration<double> now = std::chrono::system_clock::now().time_since_epoch();
    JobStatus status = job_status(results, was_running || has_writer(given.results), now.count());
    if (is_to_come) status = {.state = "queued"};
    if (!queued.empty()) {
        status.queued_id = queued.front().id;
        status.queued_text = describe(queued.front());
    }
    Output().write(given.json ? status_json(results, status) : status_text(results, status));
    return exit_done;
}

Command::Action declare_status(Options& options) {
    const auto given = std::make_shared<StatusOptions>();
    options.require("results", &given->results, "The results file of a running or finished job");
    options.add("--json", &given->json, "Print a JSON object");
    return [given] { return run_status(*given); };
}

const Command status_command{
    "status", "Show a job's progress, time left and devices",
    "  tutti status blur.h5\n  watch tutti status blur.h5\n  tutti status blur.h5 --json", declare_status};

}  // namespace
}  // namespace tutti::detail
