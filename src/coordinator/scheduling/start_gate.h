#pragma once

#include <deque>

#include "coordinator/run_state.h"

namespace tutti {

/// After a run that died, records each trial before it starts, so that a configuration that takes the whole
/// job down is found. One that has been running at all but the last of its allowed deaths runs alone.
class StartGate {
public:
    static constexpr std::size_t allowed_deaths = 3;

    explicit StartGate(RunState& run);

    /// The configurations that have used up their deaths, by campaign.
    std::vector<std::pair<std::uint32_t, Index>> culprits() const;
    void on_starting(Rank rank, TaskId task) { waiting_.emplace_back(rank, task); }
    /// Lets waiting trials start, once their attempts are safely stored.
    void advance();

private:
    bool is_suspect(const Leases::Held& held) const;

    RunState& run_;
    std::map<std::pair<std::uint32_t, Index>, std::size_t> deaths_;
    std::deque<std::pair<Rank, TaskId>> waiting_;
    std::vector<TaskId> running_;
};

}  // namespace tutti
