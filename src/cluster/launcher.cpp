#include "cluster/launcher.h"

#include <fcntl.h>
#include <unistd.h>

#include <cstdlib>
#include <fstream>
#include <optional>

#include "core/files.h"

namespace tutti::detail {
namespace {

bool has_variable(const char* name) { return std::getenv(name) != nullptr; }

std::string text_in_variable(const char* name) {
    const char* text = std::getenv(name);
    return text == nullptr ? "" : text;
}

long number_in_variable(const char* name) { return std::strtol(text_in_variable(name).c_str(), nullptr, 10); }

/// These start their daemons through srun, or are typed in one of its shells, so Slurm's variables then
/// describe something else.
std::optional<RankLaunch> launch_by_mpirun() {
    const auto other = [](const char* name, long rank, long ranks) {
        return RankLaunch{RankLaunch::Launcher::other, name, rank, ranks};
    };
    if (has_variable("OMPI_COMM_WORLD_SIZE")) {
        return other("Open MPI's mpirun", number_in_variable("OMPI_COMM_WORLD_RANK"),
                     number_in_variable("OMPI_COMM_WORLD_SIZE"));
    }
    if (has_variable("MPI_LOCALNRANKS")) {
        // With -pmi-port it tells no size, and PMI_RANK and PMI_SIZE may be left over from srun.
        if (has_variable("PMI_ID")) return other("MPICH's mpiexec", number_in_variable("PMI_ID"), 0);
        return other("MPICH's mpiexec", number_in_variable("PMI_RANK"), number_in_variable("PMI_SIZE"));
    }
    const bool is_in_step = has_variable("SLURM_STEP_NUM_TASKS");
    if (has_variable("PMIX_RANK") && has_variable("PMIX_NAMESPACE") &&
        !text_in_variable("PMIX_NAMESPACE").starts_with("slurm.pmix.")) {
        return other("a PMIx launcher", number_in_variable("PMIX_RANK"),
                     is_in_step ? 0 : number_in_variable("PMI_SIZE"));
    }
    if (is_in_step) return std::nullopt;
    for (const char* rank : {"PALS_RANKID", "PMI_RANK", "PMI_ID", "PMIX_RANK"}) {
        if (!has_variable(rank)) continue;
        return other(has_variable("PALS_RANKID") ? "Cray's PALS" : "the launcher", number_in_variable(rank),
                     number_in_variable("PMI_SIZE"));
    }
    return std::nullopt;
}

/// A shell from `srun --pty` or salloc is a task, but what is typed there is not. That has the shell's
/// terminal and a process group of its own; a task leads its session, or has no terminal.
bool is_typed_in_slurm_shell() {
    return has_variable("SLURM_PTY_PORT") && ::getpgrp() != ::getsid(0) &&
           FileDescriptor(::open("/dev/tty", O_RDONLY | O_NONBLOCK | O_CLOEXEC));
}

/// sbatch passes on the variables of the step in which it was called, and only the title of the task's
/// slurmstepd, such as "slurmstepd: [812.batch]", shows that they are stale.
bool is_in_batch_script() {
    std::ifstream status("/proc/" + text_in_variable("SLURM_TASK_PID") + "/status");
    std::string word;
    while (status >> word && word != "PPid:") continue;
    if (!(status >> word)) return false;
    std::string title;
    std::getline(std::ifstream("/proc/" + word + "/cmdline"), title, '\0');
    return title.starts_with("slurmstepd:") && title.find(".batch") != std::string::npos;
}

}  // namespace

RankLaunch find_launch() {
    if (std::optional<RankLaunch> launch = launch_by_mpirun()) return *launch;
    const long tasks = number_in_variable("SLURM_STEP_NUM_TASKS");
    if (tasks < 1 || is_typed_in_slurm_shell() || is_in_batch_script()) return {};
    RankLaunch launch{RankLaunch::Launcher::srun, "srun", number_in_variable("SLURM_PROCID"), tasks};
    if (has_variable("PMI_RANK") || has_variable("PALS_RANKID"))
        launch.interface = RankLaunch::Interface::pmi;
    if (has_variable("PMIX_RANK")) launch.interface = RankLaunch::Interface::pmix;
    // In some versions the count is that of one part of a heterogeneous step.
    if (has_variable("SLURM_HET_SIZE") && tasks == 1 && launch.interface != RankLaunch::Interface::none)
        launch.ranks = 0;
    return launch;
}

}  // namespace tutti::detail
