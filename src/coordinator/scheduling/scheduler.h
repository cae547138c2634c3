#pragma once

#include "coordinator/run_state.h"

namespace tutti {

/// Keeps devices supplied with trials. A device stays with one campaign while that has work, since a change
/// costs an upload and a reference run.
class Scheduler {
public:
    explicit Scheduler(RunState& run);

    /// The device has room for more.
    void mark(SeatId seat) { marked_.insert(seat); }
    /// Serves the marked devices.
    void serve();
    /// Serves all devices, and moves work from loaded ones to idle ones.
    void sweep();
    /// Returns a trial to its campaign, or gives up a re-timing.
    void take_back(const Leases::Held& held);
    /// Takes back every trial of the campaign but its probes.
    void make_way_for_probes(CampaignRun& campaign);
    bool is_on(SeatId seat, const CampaignRun& campaign) const { return posts_[seat].campaign == &campaign; }

private:
    struct Post {
        CampaignRun* campaign = nullptr;
        double leave_at = never;
        double busy_at = 0;
        double time_to_beat = never;
    };
    struct Share {
        std::size_t devices = 0;
        double seconds = 0;  ///< Of the time limit, spent or promised.
    };

    void serve(const std::vector<SeatId>& seats);
    std::vector<CampaignRun*> open_campaigns(std::size_t model);
    void choose_campaign(SeatId seat);
    void join(SeatId seat, CampaignRun& campaign);
    double fair_stay(const CampaignRun& campaign);
    std::vector<Index> next_trials(SeatId seat, CampaignRun& campaign);
    void lease_trials(SeatId seat, CampaignRun& campaign, const std::vector<Index>& indices);
    void send_time_to_beat(SeatId seat, CampaignRun& campaign);
    void lease_retime(SeatId seat, CampaignRun& campaign);
    void rebalance(const ModelGroup& group);

    RunState& run_;
    std::vector<Post> posts_;
    std::map<std::uint32_t, Share> shares_;
    std::set<SeatId> marked_;
};

}  // namespace tutti
