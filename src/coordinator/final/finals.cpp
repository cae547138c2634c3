#include "coordinator/final/finals.h"

#include <algorithm>
#include <tuple>

#include "coordinator/final/verdicts.h"
#include "coordinator/plan_rules.h"
#include "report/analysis/portability.h"

namespace tutti::detail {
namespace {

using Phase = CampaignRun::Phase;

bool has_current_portability(const CampaignRun& campaign, const std::set<Index>& wanted) {
    const Final& previous = campaign.stored().portability;
    std::set<Index> missing = wanted;
    for (const Trial& entry : previous.entries) {
        const std::optional<Index> index = campaign.find_stored(entry.point);
        if (!index && entry.measurement.status == Status::ok) return false;
        if (index) missing.erase(*index);
    }
    return missing.empty() && previous.trials_seen == campaign.stored().trials.size();
}

}  // namespace

/// Even a job that asks for no final needs one to check extra sizes.
std::size_t Finals::finalist_count() const {
    return std::max(plan_.job.measure.finalists, plan_.job.verify.extra_sizes.empty() ? 0U : 1U);
}

/// A job that a release without audits has finished is left as it is, until there is something new.
bool Finals::wants_audits() const {
    if (!audits_winners(plan_)) return false;
    const auto is_as_left = [](const auto& entry) { return entry.second.is_from_before_audits(); };
    return plan_.job.verify.sanitize || has_run_a_round_ || !std::ranges::all_of(campaigns_, is_as_left);
}

/// A job that asks for profiles runs a final again, once, that left some of them out.
bool Finals::has_sufficient_final(const CampaignRun& campaign) const {
    if (!campaign.has_current_final()) return false;
    if (plan_.job.measure.profile <= Profiling::quick || retimed_.contains(campaign.id())) return true;
    if (plan_.job.application || campaign.record().model.backend == cpu_backend()) return true;
    const Value* lack = find_value(campaign.record().notes, counters_note);
    return lack != nullptr && to_text(*lack).empty();
}

bool Finals::needs_final(const CampaignRun& campaign) const {
    if (finalist_count() > 0 && campaign.search().best() && !has_sufficient_final(campaign)) return true;
    const std::optional<Point> winner = wants_audits() ? crowned_in(campaign.stored()) : std::nullopt;
    return winner && missing_audit(plan_.job, passed_audits(campaign.stored().leaders, *winner));
}

void Finals::begin(CampaignRun& campaign) {
    bans_.enforce();
    bans_.enforce_in(campaign.id());
    if (!needs_final(campaign)) return campaign.move_on_to(Phase::ranked);
    has_run_a_round_ = true;
    campaign.drop_note(caution_note);
    const std::size_t count = finalist_count();
    const bool is_current = count > 0 ? has_sufficient_final(campaign) : campaign.has_current_final();
    retimed_.insert(campaign.id());
    const bool is_timed = count > 0 || is_current;
    rounds_.try_emplace(campaign.id(), plan_.job, campaign,
                        FinalRound::Setup{.finalists = choose_finalists(campaign, count),
                                          .count = count,
                                          .is_timed = is_timed,
                                          .keeps_timings = is_current || !is_timed});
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

bool Finals::needs_portability(const CampaignRun& campaign, const std::set<Index>& finalists) const {
    const bool has_had_final = !campaign.stored().leaders.entries.empty();
    return !finalists.empty() && has_had_final && !has_current_portability(campaign, finalists);
}

/// `choice` is the portable choice, if that is known and needs an audit.
void Finals::begin_portability(CampaignRun& campaign, std::optional<Index> choice) {
    const std::set<Index> finalists = finalists_of_all_models(campaign);
    const bool needs_timing = needs_portability(campaign, finalists);
    if (!needs_timing && !choice) return campaign.move_on_to(Phase::done);
    campaign.move_on_to(Phase::portability);
    has_run_a_round_ = true;
    const bool is_timed = needs_timing || has_current_portability(campaign, finalists);
    rounds_.try_emplace(campaign.id(), plan_.job, campaign,
                        FinalRound::Setup{.kind = Final::Kind::portability,
                                          .finalists = {.others = {finalists.begin(), finalists.end()}},
                                          .is_timed = is_timed,
                                          .keeps_timings = !needs_timing,
                                          .choice = choice});
}

void Finals::advance() {
    const auto is_over = [](const auto& entry) { return entry.second.is_over(); };
    do {
        advance_campaigns();
        if (!std::ranges::all_of(campaigns_, is_over)) return;
    } while (reopen_finals() || reopen_portability() || reopen_for_portable_choices());
    if (audits_winners(plan_)) note_cautions(store_.results(), campaigns_);
}

void Finals::advance_campaigns() {
    const auto advance_rounds = [&] {
        for (auto round = rounds_.begin(); round != rounds_.end();) {
            CampaignRun& campaign = campaigns_.at(round->first);
            if (campaign.phase() != Phase::abandoned) advance_round(campaign, round->second);
            round = campaign.needs_devices() ? std::next(round) : rounds_.erase(round);
        }
    };
    advance_rounds();
    for (auto& [id, campaign] : campaigns_) {
        if (campaign.phase() == Phase::ranked && is_problem_ranked(campaign))
            begin_portability(campaign, std::nullopt);
    }
    advance_rounds();
}

void Finals::advance_round(CampaignRun& campaign, FinalRound& round) {
    round.advance();
    if (round.is_done()) {
        campaign.store_final(round.result());
        bans_.enforce_in(campaign.id());
        return campaign.move_on_to(campaign.phase() == Phase::final ? Phase::ranked : Phase::done);
    }
    if (!round.has_tasks()) return;
    if (const auto device = healthiest_device(campaign)) leases_.grant(*device, campaign, round.take_tasks());
}

/// True if there was one to reopen.
bool Finals::reopen_finals() {
    bans_.enforce();
    bool has_reopened = false;
    for (auto& [id, campaign] : campaigns_) {
        if (campaign.phase() != Phase::done || !needs_final(campaign)) continue;
        campaign.reopen(Phase::final);
        begin(campaign);
        has_reopened = true;
    }
    return has_reopened;
}

/// A final that was run again may have other finalists.
bool Finals::reopen_portability() {
    bool has_reopened = false;
    for (auto& [id, campaign] : campaigns_) {
        if (campaign.phase() != Phase::done ||
            !needs_portability(campaign, finalists_of_all_models(campaign)))
            continue;
        campaign.reopen(Phase::ranked);
        has_reopened = true;
    }
    return has_reopened;
}

/// Each model audits the portable choice itself.
bool Finals::reopen_for_portable_choices() {
    if (!wants_audits()) return false;
    bool has_reopened = false;
    for (const Portability& problem : portabilities(all_campaigns(store_.results()))) {
        if (!problem.choice) continue;
        for (const Campaign* model : problem.models) {
            const auto running = campaigns_.find(model->info.id);
            if (running == campaigns_.end() || running->second.phase() != Phase::done) continue;
            CampaignRun& campaign = running->second;
            const std::optional<Index> choice = campaign.find(problem.choice->parameters);
            if (!choice) continue;
            if (!missing_audit(plan_.job, passed_audits(campaign.stored(), campaign.stored_point(*choice))))
                continue;
            campaign.reopen(Phase::ranked);
            begin_portability(campaign, choice);
            has_reopened = true;
        }
    }
    return has_reopened;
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
    const std::uint32_t device = fleet_.device(leased.device).stored_id();
    for (const auto& [index, entry] : round.record(leased, device, std::move(measurements), now)) {
        bans_.review_repeat(campaigns_.at(leased.task.campaign), index, leased.task.kind, entry);
    }
}

void Finals::take_back(LeasedTask leased) {
    FinalRound& round = rounds_.at(leased.task.campaign);
    round.give_back(std::move(leased));
}

}  // namespace tutti::detail
