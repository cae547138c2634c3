#pragma once

#include <string>
#include <vector>

namespace tutti::detail {

struct QueuedJob {
    std::string id;      ///< "812", or "812_3" for a task of an array.
    std::string state;   ///< "PENDING", "RUNNING", ...
    std::string reason;  ///< Why it waits; may be empty.

    bool is_waiting() const { return state == "PENDING"; }
};

/// The Slurm comment by which a job says what it writes. In an array, %a stands for the task.
std::string queue_comment(const std::string& results_path);

/// This user's jobs from `tutti submit` that write, or will write, these results.
/// Empty as well where there is no Slurm, or it does not answer within a few seconds.
std::vector<QueuedJob> queued_jobs_writing(const std::string& results_path);
/// The same for several files, with one question to Slurm.
std::vector<QueuedJob> queued_jobs_writing_any(const std::vector<std::string>& results_paths);

/// "Slurm job 812 is pending (Resources)"
std::string describe(const QueuedJob& job);

}  // namespace tutti::detail
