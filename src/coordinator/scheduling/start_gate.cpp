#include "coordinator/scheduling/start_gate.h"

namespace tutti::detail {

StartGate::StartGate(Transport& transport, Store& store, const CampaignRuns& campaigns, const Leases& leases)
    : transport_(transport), store_(store), campaigns_(campaigns), leases_(leases) {
    for (const Campaign& stored : store.results().campaigns) {
        const auto campaign = campaigns.find(stored.info.id);
        if (campaign == campaigns.end()) continue;
        for (const Attempt& attempt : stored.attempts) {
            if (const auto index = campaign->second.find_stored(attempt.point)) {
                ++deaths_[{stored.info.id, *index}];
            }
        }
    }
}

std::vector<std::pair<std::uint32_t, Index>> StartGate::job_killers() const {
    std::vector<std::pair<std::uint32_t, Index>> found;
    for (const auto& [trial, deaths] : deaths_) {
        if (deaths >= allowed_deaths) found.push_back(trial);
    }
    return found;
}

bool StartGate::must_run_alone(const LeasedTask& trial) const {
    const auto found = deaths_.find({trial.task.campaign, trial.index});
    return found != deaths_.end() && found->second + 1 >= allowed_deaths;
}

bool StartGate::may_start(const LeasedTask& trial) const {
    if (running_.empty()) return true;
    // If one that must run alone is running, it is the only one, and so the first.
    return !must_run_alone(trial) && !must_run_alone(*leases_.find(running_.front()));
}

void StartGate::advance() {
    if (waiting_.empty()) return;
    std::erase_if(running_, [&](TaskId id) { return leases_.find(id) == nullptr; });
    std::vector<Request> cleared;
    for (; !waiting_.empty(); waiting_.pop_front()) {
        // A task that has been revoked is answered too, or its device would wait for ever.
        const LeasedTask* leased = leases_.find(waiting_.front().task);
        if (leased != nullptr && leased->is_trial()) {
            if (!may_start(*leased)) break;
            running_.push_back(leased->task.id);
            const CampaignRun& campaign = campaigns_.at(leased->task.campaign);
            store_.append(Attempt{campaign.id(), campaign.stored_point(leased->index)});
        }
        cleared.push_back(waiting_.front());
    }
    store_.flush();
    for (const Request& request : cleared) transport_.send(request.rank, Proceed{request.task});
}

}  // namespace tutti::detail
