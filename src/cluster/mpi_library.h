#pragma once

#include <string>
#include <vector>

namespace tutti::detail {

struct MpiLibrary {
    std::string name;  ///< "Open MPI v4.1.4"
    bool is_open_mpi = false;
    std::vector<std::string> slurm_types;  ///< The values of srun's --mpi that can start it, the best first.
};

/// The one that this program is linked to. MPI need not be running.
MpiLibrary mpi_library();

}  // namespace tutti::detail
