#include "coordinator/final/finals.h"

#include <algorithm>
#include <tuple>

namespace tutti::detail {
namespace {

using Phase = CampaignRun::Phase;

bool has_current_portability(const CampaignRun& campaign, const std::set<Index>& wanted) {
    const Final& previous = campaign.stored().portability;
    std::set<Index> timed;
    for (const Trial& entry : previous.entries) {
        const std::optional<Index> index = campaign.find_stored(entry.point);
        if (!index) return false;
        timed.insert(*index);
    }
    return timed == wanted && previous.trials_seen == campaign.stored().trials.size();
}

}  // namespace

/// Even a job that asks for no final needs one to check extra sizes.
std::size_t Finals::finalist_count() const {
    return std::max(job_.measure.finalists, job_.verify.extra_sizes.empty() ? 0U : 1U);
}

void Finals::begin(CampaignRun& campaign) {
    const std::size_t count = finalist_count();
    if (count == 0 || !campaign.search().best() || campaign.has_current_final()) {
        return campaign.move_on_to(Phase::ranked);
    }
    rounds_.try_emplace(campaign.id(), job_, campaign, choose_finalists(campaign, count), count);
}

/// Whether every model has had its final for this campaign's problem.
bool Finals::is_problem_ranked(const CampaignRun& campaign) const {
    for (const auto& [id, other] : campaigns_) {
        if (other.phase() >= Phase::ranked) continue;
        if (same_values(other.record().constants, campaign.record().constants)) return false;
    }
    return true;
}

/// Those that this campaign's space holds, from earlier runs too. None unless two models have finalists.
std::set<Index> Finals::finalists_of_all_models(const CampaignRun& campaign) const {
    std::set<Index> finalists;
    std::size_t models = 0;
    for (const Campaign& other : store_.results().campaigns) {
        if (!same_values(other.info.constants, campaign.record().constants)) continue;
        const std::vector<NamedValues> best = best_of_final(other, finalist_count());
        if (!best.empty()) ++models;
        for (const NamedValues& values : best) {
            if (const auto index = campaign.find(values)) finalists.insert(*index);
        }
    }
    if (models < 2) finalists.clear();
    return finalists;
}

void Finals::begin_portability(CampaignRun& campaign) {
    const std::set<Index> finalists = finalists_of_all_models(campaign);
    const bool has_had_final = !campaign.stored().leaders.entries.empty();
    if (finalists.empty() || !has_had_final || has_current_portability(campaign, finalists)) {
        return campaign.move_on_to(Phase::done);
    }
    campaign.move_on_to(Phase::portability);
    rounds_.try_emplace(campaign.id(), job_, campaign,
                        Finalists{.others = {finalists.begin(), finalists.end()}}, 0);
    advance_round(campaign, rounds_.at(campaign.id()));
}

void Finals::advance() {
    for (auto round = rounds_.begin(); round != rounds_.end();) {
        CampaignRun& campaign = campaigns_.at(round->first);
        if (campaign.phase() != Phase::abandoned) advance_round(campaign, round->second);
        round = campaign.needs_devices() ? std::next(round) : rounds_.erase(round);
    }
    for (auto& [id, campaign] : campaigns_) {
        if (campaign.phase() == Phase::ranked && is_problem_ranked(campaign)) begin_portability(campaign);
    }
}

void Finals::advance_round(CampaignRun& campaign, FinalRound& round) {
    if (round.is_done()) {
        const bool is_leaders = campaign.phase() == Phase::final;
        campaign.store_final(is_leaders ? Final::Kind::leaders : Final::Kind::portability, round.entries());
        return campaign.move_on_to(is_leaders ? Phase::ranked : Phase::done);
    }
    if (!round.has_tasks()) return;
    if (const auto device = healthiest_device(campaign)) leases_.grant(*device, campaign, round.take_tasks());
}

/// Nothing while the model has no usable device.
std::optional<DeviceIndex> Finals::healthiest_device(const CampaignRun& campaign) const {
    // The lowest wins, and an earlier element outweighs a later one.
    const auto drawbacks = [&](DeviceIndex index) {
        const FleetDevice& device = fleet_.device(index);
        const double slowness = std::max(campaign.drift().ratio(device.stored_id()), 1.0);
        const bool must_change_campaign = chooser_.campaign_of(index) != &campaign;
        const bool is_speed_unknown = !campaign.drift().knows(device.stored_id());
        return std::tuple(!device.is_usable(), device.slow_in.has_value(), slowness, must_change_campaign,
                          is_speed_unknown, leases_.trials_on(index));
    };
    const DeviceIndex best = std::ranges::min(fleet_.models()[campaign.model()].devices, {}, drawbacks);
    return fleet_.device(best).is_usable() ? std::optional(best) : std::nullopt;
}

void Finals::record(const LeasedTask& leased, std::vector<Measurement> measurements, double now) {
    FinalRound& round = rounds_.at(leased.task.campaign);
    round.record(leased, fleet_.device(leased.device).stored_id(), std::move(measurements), now);
}

void Finals::take_back(LeasedTask leased) {
    FinalRound& round = rounds_.at(leased.task.campaign);
    round.give_back(std::move(leased));
}

}  // namespace tutti::detail
