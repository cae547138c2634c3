#pragma once

#include <cstdint>
#include <functional>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string>

#include "cluster/signal_watch.h"

namespace tutti::detail {

/// Makes this whole process one rank of whatever launched it: takes over the signals that stop a job, and
/// starts MPI if there are other ranks. Make it once, on the main thread, before any other thread.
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
    void leave(int exit_code) const;

    mutable std::mutex mutex_;
    std::string signal_name_;
    std::stop_source stop_;
    SignalWatch signals_;
    std::optional<std::int64_t> communicator_;
    int rank_ = 0;
};

}  // namespace tutti::detail
