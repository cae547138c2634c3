#include "coordinator/final/finals.h"

#include <algorithm>

namespace tutti {

using Phase = CampaignRun::Phase;

const Campaign& Finals::stored(const CampaignRun& campaign) const {
    return run_.store.results().campaigns.at(campaign.id());
}

/// Even a job that asks for no final needs one to check extra sizes, or to keep excluded rows from winning.
std::size_t Finals::finalist_count(const CampaignRun& campaign) const {
    const Job& job = run_.plan.job;
    return std::max(job.measure.finalists,
                    job.verify.extra_sizes.empty() && campaign.rows_outside == 0 ? 0U : 1U);
}

bool Finals::has_current_final(const CampaignRun& campaign) const {
    const Final& final = stored(campaign).leaders;
    const auto is_in_space = [&](const Trial& entry) {
        return campaign.find_stored(entry.point).has_value();
    };
    const bool has_baseline = !campaign.baseline.is_confirmed() ||
                              std::ranges::count(final.entries, campaign.record.baseline, &Trial::point) > 0;
    return !final.entries.empty() && final.trials_seen == stored(campaign).trials.size() && has_baseline &&
           !campaign.objectives_changed && std::ranges::all_of(final.entries, is_in_space);
}

void Finals::begin(CampaignRun& campaign) {
    campaign.phase = Phase::ranked;
    if (finalist_count(campaign) == 0 || !campaign.search.best() || has_current_final(campaign)) return;
    campaign.phase = Phase::final;
    rounds_.try_emplace(campaign.id(), campaign,
                        choose_finalists(campaign, stored(campaign), finalist_count(campaign)),
                        finalist_count(campaign), true);
}

bool Finals::is_problem_ranked(const CampaignRun& campaign) const {
    return std::ranges::none_of(run_.campaigns, [&](const auto& entry) {
        return entry.second.phase < Phase::ranked &&
               same_values(entry.second.record.constants, campaign.record.constants);
    });
}

void Finals::begin_portability(CampaignRun& campaign) {
    campaign.phase = Phase::done;
    std::set<Index> field;
    std::size_t models = 0;
    for (const Campaign& other : run_.store.results().campaigns) {
        if (!same_values(other.info.constants, campaign.record.constants)) continue;
        const std::vector<NamedValues> best = best_of_final(other, finalist_count(campaign));
        models += best.empty() ? 0 : 1;
        for (const NamedValues& values : best) {
            if (const auto index = campaign.find(values)) field.insert(*index);
        }
    }
    const Final& previous = stored(campaign).portability;
    std::set<Index> timed;
    for (const Trial& entry : previous.entries) timed.insert(campaign.find_stored(entry.point).value_or(-1));
    const bool is_current = timed == field && previous.trials_seen == stored(campaign).trials.size();
    if (models < 2 || field.empty() || is_current || stored(campaign).leaders.entries.empty()) return;
    campaign.phase = Phase::portability;
    rounds_.try_emplace(campaign.id(), campaign, Finalists{{}, {field.begin(), field.end()}}, 0, true);
}

void Finals::advance() {
    for (auto round = rounds_.begin(); round != rounds_.end();) {
        CampaignRun& campaign = run_.campaigns.at(round->first);
        if (campaign.phase != Phase::abandoned) advance_round(campaign, round->second);
        const bool goes_on = campaign.phase == Phase::final || campaign.phase == Phase::portability;
        round = goes_on ? std::next(round) : rounds_.erase(round);
    }
    for (auto& [id, campaign] : run_.campaigns) {
        if (campaign.phase != Phase::ranked || !is_problem_ranked(campaign)) continue;
        begin_portability(campaign);
        if (campaign.phase == Phase::portability) advance_round(campaign, rounds_.at(id));
    }
}

void Finals::advance_round(CampaignRun& campaign, FinalRound& round) {
    if (round.is_done()) {
        const bool is_leaders = campaign.phase == Phase::final;
        run_.store.append(Final{campaign.id(), is_leaders ? Final::Kind::leaders : Final::Kind::portability,
                                stored(campaign).trials.size(), round.entries()});
        campaign.phase = is_leaders ? Phase::ranked : Phase::done;
    } else if (const auto seat = round.has_tasks() ? healthiest_seat(campaign) : std::nullopt) {
        run_.grant(*seat, campaign, round.take_tasks());
    }
}

std::optional<SeatId> Finals::healthiest_seat(const CampaignRun& campaign) const {
    const auto drawbacks = [&](SeatId id) {
        const Seat& seat = run_.fleet.seat(id);
        return std::tuple(!seat.is_usable(), seat.slow_in.has_value(),
                          std::max(campaign.drift.ratio(seat.record.id), 1.0),
                          !scheduler_.is_on(id, campaign), !campaign.drift.knows(seat.record.id),
                          run_.leases.trials_on(id));
    };
    const SeatId best = std::ranges::min(run_.fleet.models()[campaign.model].seats, {}, drawbacks);
    return run_.fleet.seat(best).is_usable() ? std::optional(best) : std::nullopt;
}

void Finals::record(const Leases::Held& held, std::vector<Measurement> measurements) {
    rounds_.at(held.task.campaign)
        .record(held, run_.fleet.seat(held.seat).record.id, std::move(measurements), run_.now);
}

void Finals::take_back(Leases::Held held) {
    FinalRound& round = rounds_.at(held.task.campaign);
    round.give_back(std::move(held));
}

}  // namespace tutti
