#include "coordinator/scheduling/scheduler.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <queue>

#include "coordinator/plan_rules.h"
#include "program/baseline.h"

namespace tutti::detail {
namespace {

/// A device changes campaign to relieve another only if that one holds this many trials.
constexpr std::size_t worth_a_change = 4;
/// A time to beat is sent again once it has changed by this fraction.
constexpr double worth_telling = 0.01;

}  // namespace

Scheduler::Scheduler(const Plan& plan, const Fleet& fleet, CampaignRuns& campaigns, CampaignChooser& chooser,
                     const LeaseDepth& depth, Leases& leases, Announcer& announcer)
    : plan_(plan),
      fleet_(fleet),
      campaigns_(campaigns),
      chooser_(chooser),
      depth_(depth),
      leases_(leases),
      announcer_(announcer),
      times_to_beat_(fleet.devices().size(), never) {}

void Scheduler::serve(double now) {
    if (now < search_deadline(plan_)) serve({with_room_.begin(), with_room_.end()}, now);
    with_room_.clear();
}

void Scheduler::sweep(double now) {
    for (auto& [id, campaign] : campaigns_) campaign.wake_strategy();
    with_room_.clear();
    if (now >= search_deadline(plan_)) return;
    std::vector<DeviceIndex> all(fleet_.devices().size());
    std::iota(all.begin(), all.end(), 0);
    serve(all, now);
    for (const ModelGroup& group : fleet_.models()) rebalance(group, now);
}

void Scheduler::serve(const std::vector<DeviceIndex>& devices, double now) {
    // All choose before any is served, so that each knows how many share its campaign.
    for (const DeviceIndex device : devices) {
        if (chooser_.choose(device, leases_.trials_on(device), now)) times_to_beat_[device] = never;
    }
    for (const DeviceIndex device : devices) {
        CampaignRun* campaign = chooser_.campaign_of(device);
        if (campaign == nullptr || campaign->search().is_over()) continue;
        lease_trials(device, *campaign, campaign->take_trials(room_on(device, *campaign)), now);
    }
}

std::size_t Scheduler::room_on(DeviceIndex device, const CampaignRun& campaign) const {
    // Near the end, no device takes more than its part of what is left.
    const std::uint64_t left = campaign.search().unfinished();
    const std::size_t devices = chooser_.devices_on(campaign);
    const std::size_t fair_part = left / devices + (left % devices > 0 ? 1 : 0);
    const std::size_t wanted =
        std::min(depth_.trials_for(device, campaign) + leases_.previewed_on(device), fair_part);
    return wanted - std::min(wanted, leases_.trials_on(device));
}

/// With no new trials, a device that still holds some is brought up to date all the same.
void Scheduler::lease_trials(DeviceIndex device, CampaignRun& campaign, const std::vector<Index>& trials,
                             double now) {
    if (trials.empty() && leases_.trials_on(device) == 0) return;
    announcer_.update_baseline(campaign, now);  // One of these trials may be its next candidate.
    send_time_to_beat(device, campaign);
    lease_drift_probe(device, campaign, now);
    std::vector<LeasedTask> tasks;
    tasks.reserve(trials.size());
    for (const Index index : trials) tasks.push_back({Task{.points = {campaign.point(index)}}, index});
    leases_.grant(device, campaign, std::move(tasks));
}

void Scheduler::send_time_to_beat(DeviceIndex device, const CampaignRun& campaign) {
    const Cost best = campaign.search().best();
    if (!best || !cuts_losers_short(plan_) || !time_is_only_objective(plan_.job)) return;
    const FleetDevice& target = fleet_.device(device);
    // Costs are corrected for drift, and the device compares with times as it measures them.
    const double time_ms = *best * campaign.drift().correction(target.stored_id());
    if (std::abs(time_ms / times_to_beat_[device] - 1) < worth_telling) return;
    times_to_beat_[device] = time_ms;
    announcer_.send(target.rank, campaign, SetBest{campaign.id(), target.position, time_ms});
}

void Scheduler::lease_drift_probe(DeviceIndex device, CampaignRun& campaign, double now) {
    const std::optional<Index> probe = campaign.take_drift_turn(fleet_.device(device).stored_id(), now);
    if (!probe) return;
    leases_.grant(device, campaign, {{Task{.kind = Task::Kind::retime, .points = {campaign.point(*probe)}}}});
}

/// Each idle device takes half of the trials of whichever then holds the most.
void Scheduler::rebalance(const ModelGroup& group, double now) {
    std::vector<DeviceIndex> idle_devices;
    for (const DeviceIndex device : group.devices) {
        if (fleet_.device(device).is_usable() && leases_.is_idle(device)) idle_devices.push_back(device);
    }
    if (idle_devices.empty()) return;

    std::priority_queue<std::pair<std::size_t, DeviceIndex>> by_load;
    const auto add_if_it_can_share = [&](DeviceIndex device) {
        if (leases_.trials_on(device) > 1) by_load.emplace(leases_.trials_on(device), device);
    };
    for (const DeviceIndex device : group.devices) add_if_it_can_share(device);
    for (const DeviceIndex idle : idle_devices) {
        if (by_load.empty()) return;
        const DeviceIndex busiest = by_load.top().second;
        by_load.pop();
        share_trials(busiest, idle, now);
        add_if_it_can_share(busiest);
    }
}

void Scheduler::share_trials(DeviceIndex busy, DeviceIndex idle, double now) {
    const std::size_t load = leases_.trials_on(busy);
    CampaignRun& campaign = campaigns_.at(leases_.newest_trial(busy)->task.campaign);
    if (chooser_.campaign_of(idle) != &campaign) {
        if (load < worth_a_change) return;
        chooser_.join(idle, campaign, now);
        times_to_beat_[idle] = never;
    }
    // The newest are the least likely to have started. They keep their order.
    const auto is_movable = [&](const LeasedTask& leased) { return leased.is_trial_of(campaign); };
    std::vector<Index> moved;
    for (const LeasedTask& leased : leases_.revoke(busy, is_movable, load / 2)) moved.push_back(leased.index);
    std::ranges::reverse(moved);
    lease_trials(idle, campaign, moved, now);
}

void Scheduler::take_back(const LeasedTask& leased, double now) {
    CampaignRun& campaign = campaigns_.at(leased.task.campaign);
    if (leased.is_trial()) {
        campaign.give_back(leased.index);
    } else {
        campaign.give_back_drift_turn(fleet_.device(leased.device).stored_id(), now);
    }
}

void Scheduler::make_way_for_spot_checks(const CampaignRun& campaign, double now) {
    const auto is_in_the_way = [&](const LeasedTask& leased) {
        return leased.is_trial_of(campaign) && !campaign.early_stop().spot_checks().contains(leased.index);
    };
    for (const DeviceIndex device : fleet_.models()[campaign.model()].devices) {
        for (const LeasedTask& leased : leases_.revoke(device, is_in_the_way)) take_back(leased, now);
    }
}

}  // namespace tutti::detail
