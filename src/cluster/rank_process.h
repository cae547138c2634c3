#pragma once

#include <cstdint>
#include <functional>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>

#include "cluster/launcher.h"
#include "cluster/signal_watch.h"
#include "protocol/node.h"

namespace tutti::detail {

/// Makes this whole process one rank of whatever launched it: takes over the signals that stop a job, and
/// starts MPI if there are other ranks. Make it once, on the main thread, before any other thread.
/// If the ranks cannot find each other, one throws InputError and the others exit.
///
/// srun's exit code says little: it is 1 after any process ran out of memory, and 137 once it has killed the
/// other ranks. So rank 0 keeps "CODE STAGE" in the file that TUTTI_EXIT_FILE names, for a batch script.
class RankProcess {
public:
    RankProcess();

    /// For TuneOptions. Nothing if this is the only rank.
    std::optional<std::int64_t> communicator() const { return communicator_; }
    bool is_first() const { return rank_ == 0; }
    std::stop_token stop_token() const { return stop_.get_token(); }
    /// Empty unless this rank got one.
    std::string signal_name() const;

    /// Runs `work` and ends MPI. Every rank's work must give the same exit code or throw the same kind of
    /// error, which rank 0 alone prints. If a rank hangs, the whole job is ended with that code.
    int run(const std::function<int()>& work);

private:
    void start_mpi(const RankLaunch& launch);
    [[noreturn]] void refuse(const RankLaunch& launch, const std::string& cause);
    /// The code that the job should end with if this rank got no further.
    void note_exit(int exit_code, std::string_view stage);
    void leave(int exit_code);

    mutable std::mutex mutex_;
    std::string signal_name_;
    std::stop_source stop_;
    SignalWatch signals_;
    std::optional<std::int64_t> communicator_;
    int rank_ = 0;
    std::string exit_file_;
};

/// Makes this process a rank, plays its roles, and returns the exit code. Rank 0 prints why it is not 0.
int run_on_all_ranks(RankRoles roles);

}  // namespace tutti::detail
