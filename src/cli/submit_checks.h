#pragma once

#include <string>
#include <vector>

#include "job/job.h"
#include "slurm/batch.h"

// A slip should show when a job is submitted, and not after hours in the queue. These throw InputError.

namespace tutti::detail {

struct SubmittedJobs {
    std::vector<Job> jobs;  ///< As `tune` will read them: one for each job file.
    std::string backend;    ///< If the words for `tune` choose one.
};

/// The value of -o among words for `tune`, whose numbers may still hold %a. Empty if there is none.
std::string output_among(const std::vector<std::string>& tune_words);

/// Reads each task's options and job, and opens its results, as `tune` will.
SubmittedJobs check_tasks(const Batch& batch);

/// Compiles each job's baseline for each group's backend, if this machine has the compiler.
void check_kernels(const Batch& batch, const SubmittedJobs& submitted);

}  // namespace tutti::detail
