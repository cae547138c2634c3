#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <string>

#include "bindings.h"
#include "cluster/launcher.h"
#include "cluster/mpi_calls.h"
#include "cluster/mpi_library.h"
#include "core/error.h"

namespace tutti::detail {
namespace {

MPI_Comm communicator_from(std::int64_t handle) { return MPI_Comm_f2c(static_cast<MPI_Fint>(handle)); }

bool has_mpi_started() {
    int started = 0;
    check_mpi(MPI_Initialized(&started));
    return started != 0;
}

/// Returns the world's handle. Each run has a thread of its own, so MPI must allow any one thread at a time.
std::int64_t join_launched_ranks() {
    const RankLaunch launch = find_launch();
    const MpiLibrary library = mpi_library();
    const bool by_srun = launch.launcher == RankLaunch::Launcher::srun;
    const std::string mend = by_srun ? fmt::format("use `srun --mpi={}`", library.slurm_types.front())
                                     : "use the mpiexec that comes with that library";
    if (by_srun && library.is_open_mpi && launch.interface == RankLaunch::Interface::none)
        throw InputError(fmt::format("srun started {} tasks without MPI; {}", launch.ranks, mend));
    int level = 0;
    if (!has_mpi_started()) check_mpi(MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &level));
    check_mpi(MPI_Query_thread(&level));
    if (level < MPI_THREAD_SERIALIZED) throw InputError("tutti needs MPI with MPI_THREAD_SERIALIZED or more");
    int ranks = 0;
    check_mpi(MPI_Comm_size(MPI_COMM_WORLD, &ranks));
    if (ranks < launch.ranks || ranks <= launch.rank) {
        throw InputError(fmt::format("{} started several ranks, but tutti's MPI ({}) connects only {}; {}",
                                     launch.name, library.name, ranks, mend));
    }
    return MPI_Comm_c2f(MPI_COMM_WORLD);
}

void end_mpi() {
    int ended = 0;
    check_mpi(MPI_Finalized(&ended));
    if (ended == 0) check_mpi(MPI_Finalize());
}

int rank_in(std::int64_t handle) {
    int rank = 0;
    check_mpi(MPI_Comm_rank(communicator_from(handle), &rank));
    return rank;
}

void broadcast_part(MPI_Comm communicator, void* bytes, std::size_t size) {
    MPI_Request request = MPI_REQUEST_NULL;
    check_mpi(MPI_Ibcast(bytes, static_cast<int>(size), MPI_BYTE, 0, communicator, &request));
    wait_until(HUGE_VAL, [&] { return is_complete(request); });
}

/// Every rank gets rank 0's bytes.
nb::bytes broadcast_bytes(std::int64_t handle, const nb::bytes& own) {
    std::string bytes(own.c_str(), own.size());
    {
        const nb::gil_scoped_release unlocked;
        std::uint64_t size = bytes.size();
        broadcast_part(communicator_from(handle), &size, sizeof size);
        bytes.resize(size);
        constexpr std::size_t part = std::size_t{1} << 30;
        for (std::size_t start = 0; start < size; start += part)
            broadcast_part(communicator_from(handle), &bytes[start],
                           std::min<std::size_t>(part, size - start));
    }
    return nb::bytes(bytes.data(), bytes.size());
}

bool holds_on_any_rank(std::int64_t handle, bool here) {
    const nb::gil_scoped_release unlocked;
    int any = here ? 1 : 0;
    MPI_Request request = MPI_REQUEST_NULL;
    check_mpi(MPI_Iallreduce(MPI_IN_PLACE, &any, 1, MPI_INT, MPI_LOR, communicator_from(handle), &request));
    wait_until(HUGE_VAL, [&] { return is_complete(request); });
    return any != 0;
}

}  // namespace

void bind_mpi(nb::module_& module) {
    module.def("is_one_of_several_ranks", [] { return find_launch().ranks != 1; });
    module.def("launched_rank", [] { return find_launch().rank; });
    module.def("has_mpi_started", has_mpi_started);
    module.def("join_launched_ranks", join_launched_ranks);
    module.def("end_mpi", end_mpi);
    module.def("rank_in", rank_in);
    module.def("broadcast", broadcast_bytes);
    module.def("holds_on_any_rank", holds_on_any_rank);
}

}  // namespace tutti::detail
