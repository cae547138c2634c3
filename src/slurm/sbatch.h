#pragma once

#include <string>
#include <vector>

namespace tutti::detail {

/// Hands the script to sbatch, and returns the job's number.
std::string submit_script(const std::string& script);

/// The value for srun's --mpi, given those that suit the MPI library. Empty if the site's own suits it, or if
/// Slurm does not answer. Throws InputError if srun has no way to connect the ranks.
std::string choose_mpi_type(const std::string& library, const std::vector<std::string>& suitable);

}  // namespace tutti::detail
