#pragma once

#include <string>
#include <utility>
#include <vector>

#include "job/job.h"

namespace tutti::detail {

/// Reads into Job::files every source, every header they may include from the job's folders, and every data
/// file.
void bundle_files(Job& job);

/// Whether this key of Job::files holds an argument's elements rather than text.
bool is_data_file(const Job& job, const std::string& path);

/// Gives the job a file from memory, which bundle_files then does not look for.
void give_file(Job& job, const std::string& key, std::string contents);

/// load_job, bundle_files and restructure: a job that is ready to send to other ranks.
Job prepare_job(const std::string& path, const NamedValues& pinned = {}, bool no_verify = false);
/// The same for a job that is already loaded.
Job prepare_job(Job job);

/// A hash for each thing that stored results depend on, under a name fit for a message: "header tile.h".
/// It leaves out what may change on a resume: values of parameters and of listed constants, restrictions,
/// budgets, time limits, metrics and the job's location.
std::vector<std::pair<std::string, std::string>> fingerprint(const Job& job);

}  // namespace tutti::detail
