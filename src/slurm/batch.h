#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "slurm/node_group.h"

namespace tutti::detail {

/// A batch job that runs `tutti tune`, and requeues itself until that is done.
struct Batch {
    std::string program;
    std::string folder;
    std::vector<std::string> tune_words;  ///< What follows `tune`, for every group and every start.
    bool overwrite = false;

    std::vector<NodeGroup> groups;  ///< Several make a heterogeneous job.
    std::string name = "tutti";
    std::string log = "tutti-%j.out";
    std::string account;
    std::string time;
    std::string mpi = "pmix";
    std::vector<std::string> modules;
    std::vector<std::string> sbatch_options;
    std::vector<std::string> srun_options;
    std::uint64_t max_restarts = 10;
};

/// Throws InputError for what Slurm could not run.
std::string batch_script(const Batch& batch);

/// Seconds in one of Slurm's forms: M, M:S, H:M:S, D-H, D-H:M, D-H:M:S. 0 means no limit.
std::uint64_t parse_time_limit(const std::string& text);

}  // namespace tutti::detail
