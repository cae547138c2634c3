#include "cluster/rank_process.h"

#include <fmt/core.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <future>
#include <thread>

#include "cluster/exit_code.h"
#include "cluster/mpi_calls.h"
#include "cluster/mpi_library.h"
#include "cluster/mpi_link.h"
#include "core/error.h"
#include "core/files.h"

namespace tutti::detail {
namespace {

std::string mend_for(const RankLaunch& launch, const MpiLibrary& library) {
    if (launch.launcher != RankLaunch::Launcher::srun) return "use the mpiexec that comes with that library";
    return fmt::format("use `srun --mpi={0}`, or set SLURM_MPI_TYPE={0}", library.slurm_types.front());
}

/// MPICH over UCX's TCP can wait for ever on a rank that has already closed its connections.
void finalize_or_exit(int exit_code) {
    std::promise<void> finalized;
    const std::jthread watchdog([exit_code, ended = finalized.get_future()] {
        if (ended.wait_for(std::chrono::seconds(10)) == std::future_status::timeout) std::_Exit(exit_code);
    });
    const int code = MPI_Finalize();
    finalized.set_value();
    check_mpi(code);
}

}  // namespace

RankProcess::RankProcess()
    : signals_([this](const std::string& name) {
          {
              const std::lock_guard lock(mutex_);
              signal_name_ = name;
          }
          // Outside the lock, since what reacts to the stop asks for the signal's name.
          stop_.request_stop();
      }) {
    const RankLaunch launch = find_launch();
    if (const char* path = std::getenv("TUTTI_EXIT_FILE"); path != nullptr && launch.rank == 0)
        exit_file_ = path;
    if (launch.ranks != 1) {
        note_exit(exit_failed, "starting");
        start_mpi(launch);
    }
    note_exit(exit_resumable, "running");
}

void RankProcess::start_mpi(const RankLaunch& launch) {
    const MpiLibrary library = mpi_library();
    const std::string mend = mend_for(launch, library);
    // Open MPI aborts where it cannot connect. Others may link Slurm's own PMI library, which needs no type.
    if (launch.launcher == RankLaunch::Launcher::srun && library.is_open_mpi) {
        if (launch.interface == RankLaunch::Interface::none)
            refuse(launch, fmt::format("srun started {} tasks without MPI; {}", launch.ranks, mend));
        if (launch.interface == RankLaunch::Interface::pmi && launch.rank == 0)
            warn(fmt::format("most builds of Open MPI cannot use srun's PMI-2; if MPI fails to start, {}",
                             mend));
    }
    int provided = 0;
    int ranks = 0;
    check_mpi(MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided));
    check_mpi(MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN));
    check_mpi(MPI_Comm_rank(MPI_COMM_WORLD, &rank_));
    check_mpi(MPI_Comm_size(MPI_COMM_WORLD, &ranks));
    if (ranks < launch.ranks || ranks <= launch.rank) {
        finalize_or_exit(exit_bad_input);
        refuse(launch, fmt::format("{} started {} ranks, but tutti's MPI ({}) connects only {}; {}",
                                   launch.name, launch.ranks > 0 ? std::to_string(launch.ranks) : "several",
                                   library.name, ranks, mend));
    }
    communicator_ = MPI_Comm_c2f(MPI_COMM_WORLD);
}

void RankProcess::refuse(const RankLaunch& launch, const std::string& cause) {
    note_exit(exit_bad_input, "ended");
    // Unless the launcher tells the size, rank 0 cannot know that it should have company.
    if (launch.rank == (launch.ranks > 0 ? 0 : 1)) throw InputError(cause);
    // The first exit may make the launcher kill the rank that is about to explain.
    std::this_thread::sleep_for(std::chrono::seconds(3));
    std::_Exit(exit_bad_input);
}

void RankProcess::note_exit(int exit_code, std::string_view stage) {
    if (exit_file_.empty()) return;
    try {
        write_file(exit_file_, fmt::format("{} {}\n", exit_code, stage));
    } catch (const std::exception& error) {
        warn(fmt::format("TUTTI_EXIT_FILE: {}", error.what()));
        exit_file_.clear();
    }
}

std::string RankProcess::signal_name() const {
    const std::lock_guard lock(mutex_);
    return signal_name_;
}

int RankProcess::run(const std::function<int()>& work) {
    int code = exit_failed;
    try {
        code = work();
    } catch (const std::exception& error) {
        if (is_first()) print_error(error.what());
        code = exit_code_for(error);
    }
    std::fflush(stdout);
    // A failure may only be the echo of a rank that died. It counts once all ranks have answered.
    note_exit(communicator_ && code == exit_failed ? exit_resumable : code, "ended");
    if (communicator_) leave(code);
    return code;
}

/// A launcher kills every rank once one exits with an error, so none may leave before rank 0 has printed.
void RankProcess::leave(int exit_code) {
    const double deadline = steady_seconds() + (is_first() ? 3 : 60);
    MPI_Request barrier = MPI_REQUEST_NULL;
    check_mpi(MPI_Ibarrier(MPI_COMM_WORLD, &barrier));
    if (!wait_until(deadline, [&] { return is_complete(barrier); })) MPI_Abort(MPI_COMM_WORLD, exit_code);
    note_exit(exit_code, "ended");
    finalize_or_exit(exit_code);
}

int run_on_all_ranks(RankRoles roles) {
    RankProcess process;
    roles.signal_name = [&] { return process.signal_name(); };
    return process.run([&]() -> int {
        const std::optional<std::int64_t> communicator = process.communicator();
        const std::unique_ptr<Link> link = communicator ? link_over(*communicator) : nullptr;
        const RunEnding end = run_rank(roles, link.get(), process.stop_token());
        if (end.kind == Ending::done) return exit_done;
        if (process.is_first()) print_error(end.message);
        if (end.kind == Ending::stopped) return exit_resumable;
        return end.kind == Ending::refused ? exit_bad_input : exit_failed;
    });
}

}  // namespace tutti::detail
