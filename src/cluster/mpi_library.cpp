#include "cluster/mpi_library.h"

#include <algorithm>

#include "cluster/mpi_calls.h"

namespace tutti::detail {

MpiLibrary mpi_library() {
    std::string version(MPI_MAX_LIBRARY_VERSION_STRING, '\0');
    int length = 0;
    check_mpi(MPI_Get_library_version(version.data(), &length));
    version.resize(version.find('\0'));
    const auto says = [&](const char* text) { return version.find(text) != std::string::npos; };

    MpiLibrary library{version.substr(0, version.find_first_of(",\n")), says("Open MPI"), {"pmi2"}};
    std::ranges::replace(library.name, '\t', ' ');
    // MPICH speaks one interface, and lists the options with which it was configured.
    if (library.is_open_mpi || says("--with-pmix")) library.slurm_types = {"pmix"};
    if (says("CRAY MPICH")) library.slurm_types = {"cray_shasta", "pmi2"};
    return library;
}

}  // namespace tutti::detail
