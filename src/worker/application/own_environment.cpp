#include "worker/application/own_environment.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "core/error.h"

namespace tutti::detail {
namespace {

/// Of launchers, and of a make that started tutti, whose variables would override those of the build's.
constexpr std::array inherited_prefixes{"OMPI_",
                                        "PMIX_",
                                        "PMI_",
                                        "PRTE_",
                                        "ORTE_",
                                        "OPAL_OUTPUT_",
                                        "HYDRA_",
                                        "HYDI_",
                                        "MPI_LOCAL",
                                        "PALS_",
                                        "ALPS_",
                                        "SLURM_",
                                        "SLURMD_",
                                        "SRUN_",
                                        "I_MPI_INFO_",
                                        "I_MPI_PIN_INFO",
                                        "MPIR_CVAR_CH3_INTERFACE_HOSTNAME",
                                        "MAKEFLAGS",
                                        "MAKELEVEL",
                                        "MFLAGS"};

/// Of those, the settings of a user or a site.
constexpr std::array setting_prefixes{"OMPI_MCA_",
                                      "OMPI_ALLOW_RUN_AS_ROOT",
                                      "OMPI_CC",
                                      "OMPI_CXX",
                                      "OMPI_FC",
                                      "PMIX_MCA_",
                                      "PRTE_MCA_",
                                      "SLURM_CONF",
                                      "SLURM_CPUS_PER_TASK",
                                      "SLURM_SUBMIT_DIR",
                                      "SLURM_TMPDIR"};

/// And of those, what a launcher sets all the same.
constexpr std::array launcher_setting_prefixes{
    "OMPI_MCA_orte_",          "OMPI_MCA_ess",       "OMPI_MCA_pmix",
    "OMPI_MCA_initial_wdir",   "OMPI_MCA_num_procs", "OMPI_MCA_cpu_type",
    "OMPI_MCA_shmem_RUNTIME_", "PRTE_MCA_ess",       "PRTE_MCA_plm"};

bool is_launcher_variable(std::string_view name) {
    const auto starts = [&](const char* prefix) { return name.starts_with(prefix); };
    return std::ranges::any_of(launcher_setting_prefixes, starts) ||
           (std::ranges::any_of(inherited_prefixes, starts) &&
            std::ranges::none_of(setting_prefixes, starts));
}

}  // namespace

void take_own_environment(const Variables& variables) {
    Variables changes;
    for (char** entry = environ; *entry != nullptr; ++entry) {
        const std::string_view text = *entry;
        if (is_launcher_variable(text)) changes.emplace_back(text.substr(0, text.find('=')), "");
    }
    changes.insert(changes.end(), variables.begin(), variables.end());
    for (const auto& [name, value] : changes) {
        if ((value.empty() ? ::unsetenv(name.c_str()) : ::setenv(name.c_str(), value.c_str(), 1)) != 0)
            fail_with_errno("cannot set " + name);
    }
}

}  // namespace tutti::detail
