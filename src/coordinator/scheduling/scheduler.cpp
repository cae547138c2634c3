#include "coordinator/scheduling/scheduler.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <queue>

#include "coordinator/scheduling/lease_depth.h"

namespace tutti {
namespace {

/// A device waits this long for a strategy before it turns to another campaign.
constexpr double patience_with_strategy = 1;
/// With no more than this many trials left, a device starts on its next campaign.
constexpr std::size_t stragglers = 2;
/// A device changes campaign to relieve another only if that one holds this many trials.
constexpr std::size_t worth_a_change = 4;

bool is_open(const CampaignRun& campaign) { return campaign.search.has_work() && !campaign.search.is_over(); }

}  // namespace

Scheduler::Scheduler(RunState& run) : run_(run), posts_(run.fleet.seats().size()) {}

void Scheduler::serve() {
    serve({marked_.begin(), marked_.end()});
    marked_.clear();
}

void Scheduler::sweep() {
    for (auto& [id, campaign] : run_.campaigns) campaign.search.wake();
    std::vector<SeatId> all(posts_.size());
    std::iota(all.begin(), all.end(), 0);
    serve(all);
    marked_.clear();
    if (run_.is_time_up()) return;
    for (const ModelGroup& group : run_.fleet.models()) rebalance(group);
}

void Scheduler::serve(const std::vector<SeatId>& seats) {
    if (run_.is_time_up()) return;
    // All choose before any is served, so that each knows how many share its campaign.
    for (const SeatId seat : seats) choose_campaign(seat);
    for (const SeatId seat : seats) {
        CampaignRun* campaign = posts_[seat].campaign;
        if (campaign == nullptr || campaign->search.is_over()) continue;
        lease_trials(seat, *campaign, next_trials(seat, *campaign));
    }
}

std::vector<CampaignRun*> Scheduler::open_campaigns(std::size_t model) {
    std::vector<CampaignRun*> open;
    for (auto& [id, campaign] : run_.campaigns) {
        if (campaign.model == model && is_open(campaign)) open.push_back(&campaign);
    }
    return open;
}

void Scheduler::choose_campaign(SeatId seat) {
    Post& post = posts_[seat];
    if (!run_.fleet.seat(seat).is_usable()) {
        if (post.campaign != nullptr) --shares_[std::exchange(post.campaign, nullptr)->id()].devices;
        return;
    }
    const std::size_t load = run_.leases.trials_on(seat);
    if (load > 0) post.busy_at = run_.now;
    if (post.campaign != nullptr && run_.now < post.leave_at) {
        const bool is_stalled =
            post.campaign->search.is_waiting() && run_.now - post.busy_at > patience_with_strategy;
        if (is_open(*post.campaign) ? !is_stalled : load > stragglers) return;
    }
    const std::vector<CampaignRun*> open = open_campaigns(run_.fleet.seat(seat).model);
    const bool shares_time = run_.plan.job.search.time_limit &&
                             open.size() > run_.fleet.models()[run_.fleet.seat(seat).model].usable;
    const auto crowding = [&](const CampaignRun* campaign) {
        const Share& share = shares_[campaign->id()];
        const bool is_own = campaign == post.campaign;
        return std::tuple(is_own && run_.now < post.leave_at, shares_time ? share.seconds : 0,
                          share.devices - (is_own ? 1 : 0));
    };
    CampaignRun* best = open.empty() ? nullptr : std::ranges::min(open, {}, crowding);
    if (best != nullptr && (best != post.campaign || run_.now >= post.leave_at)) join(seat, *best);
}

void Scheduler::join(SeatId seat, CampaignRun& campaign) {
    Post& post = posts_[seat];
    if (post.campaign != nullptr) {
        Share& left = shares_[post.campaign->id()];
        --left.devices;
        if (post.leave_at != never) left.seconds -= post.leave_at - run_.now;
    }
    const double stay = fair_stay(campaign);
    post = {&campaign, run_.now + stay, run_.now};
    ++shares_[campaign.id()].devices;
    if (stay != never) shares_[campaign.id()].seconds += stay;
}

/// Under a time limit, campaigns that outnumber their devices get equal parts of the devices' time.
double Scheduler::fair_stay(const CampaignRun& campaign) {
    const auto& limit = run_.plan.job.search.time_limit;
    if (!limit) return never;
    const ModelGroup& group = run_.fleet.models()[campaign.model];
    const std::vector<CampaignRun*> open = open_campaigns(campaign.model);
    if (open.size() <= group.usable) return never;
    const auto rivals = static_cast<double>(open.size());
    double seconds = 0;
    for (const CampaignRun* rival : open) seconds += shares_[rival->id()].seconds;
    for (const SeatId seat : group.seats) {
        const Post& post = posts_[seat];
        const bool is_promised =
            post.leave_at != never && post.campaign != nullptr && is_open(*post.campaign);
        if (run_.fleet.seat(seat).is_usable()) {
            seconds += *limit - std::max(run_.now, is_promised ? post.leave_at : 0);
        }
    }
    const double owed = seconds / rivals - shares_[campaign.id()].seconds;
    return std::min(std::max(owed, *limit / rivals / 10), *limit - run_.now);
}

std::vector<Index> Scheduler::next_trials(SeatId seat, CampaignRun& campaign) {
    Search& search = campaign.search;
    const std::size_t devices = shares_[campaign.id()].devices;
    const std::size_t fair_part = search.unfinished() / devices + (search.unfinished() % devices > 0 ? 1 : 0);
    const std::size_t depth = std::min(lease_depth(run_, campaign, seat), fair_part);
    const std::size_t room = depth - std::min(depth, run_.leases.trials_on(seat));
    const std::set<Index>& probes = campaign.early_stop.probes();

    std::vector<Index> trials;
    // Even a full device takes the baseline, since its other trials may be waiting for that.
    const auto candidate = campaign.baseline.candidate();
    if (candidate && (probes.empty() || probes.contains(*candidate)) && search.take_if_queued(*candidate)) {
        trials.push_back(*candidate);
    }
    for (const Index probe : probes) {
        if (trials.size() < room && search.take_if_queued(probe)) trials.push_back(probe);
    }
    if (probes.empty() && trials.size() < room) {
        for (const Index index : search.take(room - trials.size())) {
            campaign.baseline.offer(index);
            trials.push_back(index);
        }
    }
    return trials;
}

void Scheduler::lease_trials(SeatId seat, CampaignRun& campaign, const std::vector<Index>& indices) {
    if (indices.empty() && run_.leases.trials_on(seat) == 0) return;
    run_.update_baseline(campaign);
    send_time_to_beat(seat, campaign);
    lease_retime(seat, campaign);
    std::vector<Leases::Held> tasks;
    tasks.reserve(indices.size());
    for (const Index index : indices) {
        tasks.push_back({Task{.points = {campaign.problem.space.point(index)}}, index});
    }
    run_.grant(seat, campaign, std::move(tasks));
}

void Scheduler::send_time_to_beat(SeatId seat, CampaignRun& campaign) {
    const std::vector<Objective>& objectives = run_.plan.job.search.objectives;
    const Cost best = campaign.search.best();
    if (!best || objectives.size() > 1 || objectives.front() != Objective{} || run_.plan.is_replay) return;
    const Seat& device = run_.fleet.seat(seat);
    const double time_ms = *best * campaign.drift.correction(device.record.id);
    if (std::abs(time_ms / posts_[seat].time_to_beat - 1) < 0.01) return;
    posts_[seat].time_to_beat = time_ms;
    run_.brief(device.rank, campaign);
    run_.transport.send(device.rank, SetBest{campaign.id(), device.position, time_ms});
}

void Scheduler::lease_retime(SeatId seat, CampaignRun& campaign) {
    if (run_.plan.is_replay || !campaign.reference || run_.plan.job.measure.drift_interval <= 0) return;
    if (!campaign.drift.take_turn(run_.fleet.seat(seat).record.id, run_.now)) return;
    const Point point = campaign.problem.space.point(*campaign.reference);
    run_.grant(seat, campaign, {{Task{.kind = Task::Kind::retime, .points = {point}}}});
}

void Scheduler::rebalance(const ModelGroup& group) {
    std::vector<SeatId> idle;
    std::priority_queue<std::pair<std::size_t, SeatId>> loaded;
    for (const SeatId seat : group.seats) {
        if (run_.fleet.seat(seat).is_usable() && run_.leases.is_idle(seat)) idle.push_back(seat);
    }
    if (idle.empty()) return;
    for (const SeatId seat : group.seats) {
        if (run_.leases.trials_on(seat) > 1) loaded.emplace(run_.leases.trials_on(seat), seat);
    }
    for (const SeatId thief : idle) {
        if (loaded.empty() || loaded.top().first < 2) return;
        const auto [load, victim] = loaded.top();
        CampaignRun& campaign = run_.campaigns.at(run_.leases.newest_trial(victim)->task.campaign);
        if (!is_on(thief, campaign)) {
            if (load < worth_a_change) continue;
            join(thief, campaign);
        }
        const auto is_movable = [&](const Leases::Held& held) {
            return is_trial(held) && held.task.campaign == campaign.id();
        };
        std::vector<Index> moved;
        for (const Leases::Held& held : run_.leases.revoke(victim, is_movable, load / 2)) {
            moved.insert(moved.begin(), held.index);
        }
        lease_trials(thief, campaign, moved);
        loaded.pop();
        loaded.emplace(load - moved.size(), victim);
    }
}

void Scheduler::take_back(const Leases::Held& held) {
    CampaignRun& campaign = run_.campaigns.at(held.task.campaign);
    if (is_trial(held)) {
        campaign.search.give_back(held.index);
    } else {
        campaign.drift.skip(run_.fleet.seat(held.seat).record.id, run_.now);
    }
}

void Scheduler::make_way_for_probes(CampaignRun& campaign) {
    const std::set<Index>& probes = campaign.early_stop.probes();
    const auto is_in_the_way = [&](const Leases::Held& held) {
        return is_trial(held) && held.task.campaign == campaign.id() && !probes.contains(held.index);
    };
    for (const SeatId seat : run_.fleet.models()[campaign.model].seats) {
        for (const Leases::Held& held : run_.leases.revoke(seat, is_in_the_way)) take_back(held);
    }
    for (const Index probe : probes) {
        run_.broker.hurry(campaign.id(), campaign.problem.space.point(probe), run_.now);
        if (needs_baseline(run_.plan.job, campaign.record.model.backend)) campaign.baseline.prefer(probe);
    }
}

}  // namespace tutti
