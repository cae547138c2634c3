#include "coordinator/scheduling/start_gate.h"

namespace tutti {

StartGate::StartGate(RunState& run) : run_(run) {
    for (const Campaign& stored : run.store.results().campaigns) {
        const auto campaign = run.campaigns.find(stored.info.id);
        if (campaign == run.campaigns.end()) continue;
        for (const Attempt& attempt : stored.attempts) {
            if (const auto index = campaign->second.find_stored(attempt.point)) {
                ++deaths_[{stored.info.id, *index}];
            }
        }
    }
}

std::vector<std::pair<std::uint32_t, Index>> StartGate::culprits() const {
    std::vector<std::pair<std::uint32_t, Index>> found;
    for (const auto& [trial, deaths] : deaths_) {
        if (deaths >= allowed_deaths) found.push_back(trial);
    }
    return found;
}

bool StartGate::is_suspect(const Leases::Held& held) const {
    const auto found = deaths_.find({held.task.campaign, held.index});
    return found != deaths_.end() && found->second + 1 >= allowed_deaths;
}

void StartGate::advance() {
    if (waiting_.empty()) return;
    std::erase_if(running_, [&](TaskId id) { return run_.leases.find(id) == nullptr; });
    std::vector<std::pair<Rank, TaskId>> cleared;
    for (; !waiting_.empty(); waiting_.pop_front()) {
        const Leases::Held* held = run_.leases.find(waiting_.front().second);
        if (held != nullptr && is_trial(*held)) {
            if (!running_.empty() && (is_suspect(*held) || is_suspect(*run_.leases.find(running_.front()))))
                break;
            running_.push_back(held->task.id);
            const CampaignRun& campaign = run_.campaigns.at(held->task.campaign);
            run_.store.append(Attempt{campaign.id(), campaign.points.to_stored(held->task.points.front())});
        }
        cleared.push_back(waiting_.front());
    }
    run_.store.flush();
    for (const auto& [rank, task] : cleared) run_.transport.send(rank, Proceed{task});
}

}  // namespace tutti
