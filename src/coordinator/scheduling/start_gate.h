#pragma once

#include <deque>
#include <map>
#include <vector>

#include "coordinator/campaign/campaign_runs.h"
#include "coordinator/scheduling/leases.h"

namespace tutti::detail {

/// Finds a configuration that takes the whole job down, for example by hanging its node. After a run that
/// died, workers ask before they start a trial, and the gate first stores an Attempt. An Attempt that never
/// got a result counts as one death. Others may have been running by chance, so a configuration's last try is
/// made alone.
class StartGate {
public:
    static constexpr std::size_t allowed_deaths = 3;

    StartGate(Transport& transport, Store& store, const CampaignRuns& campaigns, const Leases& leases);

    /// The configurations that have used up their deaths, with their campaigns.
    std::vector<std::pair<std::uint32_t, Index>> job_killers() const;
    void on_starting(Rank rank, TaskId task) { waiting_.push_back({rank, task}); }
    /// Lets waiting trials start, once their attempts are safely stored.
    void advance();

private:
    struct Request {
        Rank rank = 0;
        TaskId task = 0;
    };
    bool must_run_alone(const LeasedTask& trial) const;
    bool may_start(const LeasedTask& trial) const;

    Transport& transport_;
    Store& store_;
    const CampaignRuns& campaigns_;
    const Leases& leases_;
    std::map<std::pair<std::uint32_t, Index>, std::size_t> deaths_;
    std::deque<Request> waiting_;
    std::vector<TaskId> running_;
};

}  // namespace tutti::detail
