#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "slurm/node_group.h"

namespace tutti::detail {

/// A batch job that runs `tutti tune`, and restarts itself until that is done.
struct Batch {
    std::vector<std::string> launcher;  ///< What each rank runs the program with, such as a container.
    std::string program;
    std::string folder;
    std::vector<std::string> tune_words;  ///< What follows `tune`, for every group and every start.
    bool overwrite = false;

    std::string array;  ///< As sbatch's --array takes it. If set, %a in `tune_words` is the task's number.
    std::map<std::uint32_t, std::vector<std::string>> task_words;  ///< More words for single tasks.

    std::vector<NodeGroup> groups;  ///< Several make a heterogeneous job.
    std::string name;
    std::string log;
    std::string comment;
    std::string account;
    std::string time;
    std::string mpi;  ///< Empty leaves it to the site.
    std::vector<std::string> modules;
    std::vector<std::string> setup;  ///< Shell code.
    std::vector<std::string> sbatch_options;
    std::vector<std::string> srun_options;
    std::uint64_t max_restarts = 10;
    bool may_requeue = true;  ///< Otherwise each restart is a new job.
};

std::uint64_t count_ranks(const Batch& batch);
/// Throws InputError unless each is one option for sbatch or srun.
void check_passed_options(std::string_view flag, const std::vector<std::string>& options);

/// Throws InputError for what Slurm could not run.
std::string batch_script(const Batch& batch);

/// Seconds in one of Slurm's forms: M, M:S, H:M:S, D-H, D-H:M, D-H:M:S. 0 means no limit.
std::uint64_t parse_time_limit(const std::string& text);

}  // namespace tutti::detail
