#include "cluster/launcher.h"

#include <cstdlib>
#include <string>

#include "cluster/exit_code.h"
#include "core/error.h"

namespace tutti::detail {
namespace {

bool has_variable(const char* name) { return std::getenv(name) != nullptr; }

long number_in_variable(const char* name) {
    const char* text = std::getenv(name);
    return text == nullptr ? 0 : std::strtol(text, nullptr, 10);
}

}  // namespace

bool has_other_ranks() {
    if (has_variable("OMPI_COMM_WORLD_SIZE")) return number_in_variable("OMPI_COMM_WORLD_SIZE") > 1;
    if (has_variable("SLURM_PTY_PORT")) return false;  // A shell opened by `srun --pty` is no rank.
    const long tasks = number_in_variable("SLURM_STEP_NUM_TASKS");
    if (has_variable("PMIX_RANK") || has_variable("PMI_RANK")) {
        return tasks != 1 || has_variable("SLURM_HET_SIZE");
    }
    if (tasks <= 1) return false;
    if (number_in_variable("SLURM_PROCID") != 0) std::_Exit(exit_bad_input);
    throw InputError("srun started " + std::to_string(tasks) + " tasks without MPI; use `srun --mpi=pmix`");
}

}  // namespace tutti::detail
