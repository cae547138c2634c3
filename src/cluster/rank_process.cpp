#include "cluster/rank_process.h"

#include <cstdio>

#include "cluster/exit_code.h"
#include "cluster/launcher.h"
#include "cluster/mpi_calls.h"

namespace tutti::detail {

RankProcess::RankProcess()
    : signals_([this](const std::string& name) {
          const std::lock_guard lock(mutex_);
          signal_name_ = name;
          stop_.request_stop();
      }) {
    if (!has_other_ranks()) return;
    int provided = 0;
    check_mpi(MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided));
    check_mpi(MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN));
    check_mpi(MPI_Comm_rank(MPI_COMM_WORLD, &rank_));
    communicator_ = MPI_Comm_c2f(MPI_COMM_WORLD);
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
    if (communicator_) leave(code);
    return code;
}

/// A launcher kills every rank once one exits with an error, so none may leave before rank 0 has printed.
void RankProcess::leave(int exit_code) const {
    const double deadline = steady_seconds() + (is_first() ? 3 : 60);
    MPI_Request barrier = MPI_REQUEST_NULL;
    check_mpi(MPI_Ibarrier(MPI_COMM_WORLD, &barrier));
    if (!wait_until(deadline, [&] { return is_complete(barrier); })) MPI_Abort(MPI_COMM_WORLD, exit_code);
    check_mpi(MPI_Finalize());
}

}  // namespace tutti::detail
