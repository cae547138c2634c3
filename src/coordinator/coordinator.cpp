#include "coordinator/coordinator.h"

#include <fmt/core.h>

#include <algorithm>

#include "coordinator/campaign/transfer.h"
#include "coordinator/drift/drift_watch.h"
#include "coordinator/plan_rules.h"
#include "coordinator/resume.h"

namespace tutti::detail {
namespace {

/// A sweep visits every device, so a large job can afford fewer.
constexpr double sweep_seconds_per_device = 5e-5;
/// Finals that take longer than this may be waiting for a parked compile.
constexpr double longest_parking = 10;

}  // namespace

Coordinator::Coordinator(const Plan& plan, Transport& transport, Store& store,
                         const std::vector<Hello>& hellos, const Binding& binding, double now)
    : plan_(plan),
      store_(store),
      fleet_(plan, hellos, binding, store, now),
      campaigns_(prepare_campaigns(plan, fleet_, store, warned_metrics_)),
      broker_([this](Rank builder, Build build) {
          const CampaignRun& campaign = campaigns_.at(build.program.campaign);
          announcer_.send(builder, campaign, std::move(build));
      }),
      announcer_(transport, broker_),
      leases_(transport, announcer_, fleet_),
      lease_depth_(plan, fleet_, broker_),
      chooser_(search_deadline(plan), fleet_, campaigns_),
      scheduler_(plan, fleet_, campaigns_, chooser_, lease_depth_, leases_, announcer_),
      bans_(store),
      finals_(plan, store, fleet_, campaigns_, chooser_, leases_, bans_),
      gate_(transport, store, campaigns_, leases_),
      tally_(now),
      now_(now),
      last_result_(now) {
    for (Rank rank = 0; rank < std::ssize(hellos); ++rank) {
        broker_.add_builder(rank, hellos[rank].toolchains, binding.ranks[rank].compile_slots);
    }
    tell_priors(plan, store.results(), campaigns_);
}

void Coordinator::start() {
    fleet_.store_records();
    for (auto& [id, campaign] : campaigns_) campaign.store_start();
    bans_.enforce();
    record_job_killers();
    for (auto& [id, campaign] : campaigns_) {
        announcer_.update_baseline(campaign, now_);
        report_failed_baseline(campaign);
    }
}

void Coordinator::record_job_killers() {
    for (const auto& [id, index] : gate_.job_killers()) {
        CampaignRun& campaign = campaigns_.at(id);
        const std::string message = fmt::format("the whole job died {} times while this configuration ran",
                                                StartGate::allowed_deaths);
        const DeviceIndex any_device = fleet_.models()[campaign.model()].devices.front();
        record_trial(campaign, index, any_device, {Status::crash, message});
    }
}

void Coordinator::handle(Incoming incoming, double now) {
    now_ = now;
    if (fleet_.hear(incoming.from, now)) {
        warn(fmt::format("rank {} answers again", incoming.from));
        broker_.set_silent(incoming.from, false, now);
    }
    wants_sweep_ = true;
    std::visit([&](auto& message) { on(incoming.from, message); }, incoming.message);
}

void Coordinator::on(Rank /*from*/, TaskDone& done) {
    const std::optional<LeasedTask> leased = leases_.settle(done.id);
    if (!leased) return;
    if (done.measurements.size() != leased->task.points.size())
        throw std::logic_error("a task was half answered");
    CampaignRun& campaign = campaigns_.at(leased->task.campaign);
    scheduler_.note_room_on(leased->device);
    last_result_ = now_;
    if (leased->is_trial()) {
        record_trial(campaign, leased->index, leased->device, done.measurements.front());
    } else if (leased->is_drift_probe()) {
        record_probe(campaign, leased->device, done.measurements.front());
    } else {
        finals_.record(*leased, std::move(done.measurements), now_);
    }
}

void Coordinator::on(Rank /*from*/, const Previewed& preview) {
    const LeasedTask* leased = leases_.find(preview.id);
    if (leased == nullptr) return;
    const Cost cost = cost_of(preview.time_ms, Objective{});
    if (!campaigns_.at(leased->task.campaign).preview(leased->index, cost, preview.compile_ms / 1000)) return;
    leases_.mark_previewed(preview.id);
    scheduler_.note_room_on(leased->device);
}

void Coordinator::on(Rank from, const Built& built) {
    if (const auto campaign = broker_.on_built(from, built, now_)) {
        campaigns_.at(*campaign).count_compile(built.compile_ms / 1000);
    }
}

void Coordinator::on(Rank from, const DeviceLost& lost) {
    const DeviceIndex device = fleet_.devices_of(from).at(lost.device);
    if (fleet_.device(device).is_retired) return;
    warn(fmt::format("{} is retired: {}", describe(fleet_.device(device)), lost.reason));
    fleet_.retire(device, lost.reason);
    take_back_tasks(device);
}

void Coordinator::on(Rank /*from*/, const Fatal& fatal) {
    if (!outcome_) outcome_ = {fatal.ending, fatal.message};
}

void Coordinator::on(Rank from, const CampaignNotes& learned) {
    if (const auto conflict = conflicting_input(campaigns_.at(learned.campaign).stored(), learned.notes))
        return on(from, Fatal{*conflict, Ending::refused});
    for (const auto& [name, bytes] : learned.attachments) store_.append(Attachment{name, bytes});
    campaigns_.at(learned.campaign).add_notes(learned.notes);
    for (const auto& [name, value] : learned.notes) {
        const std::string sentence = to_text(value);
        const bool lacks_counters =
            name == counters_note && !sentence.empty() && plan_.job.measure.profile > Profiling::quick;
        if ((name.starts_with("weak ") || lacks_counters) && warned_weaknesses_.insert(sentence).second)
            warn(sentence);
    }
}

void Coordinator::record_trial(CampaignRun& campaign, Index index, DeviceIndex device,
                               const Measurement& measurement) {
    const CampaignRun::TrialEffect effect =
        campaign.add_trial(index, fleet_.device(device).stored_id(), measurement, now_);
    tally_.count(campaign, measurement.status);
    bans_.review_row(campaign, index, measurement);
    tell_other_campaigns(campaigns_, campaign, index, effect.cost);
    // The probe's own trial is the first sample, against which all later ones are read.
    if (campaign.drift_probe() == index) record_drift(fleet_, campaign, device, measurement, now_);
    if (effect.begins_spot_checks) begin_spot_checks(campaign);
    review_baseline(campaign, index);
    if (campaign.early_stop().has_given_up()) stop_early(campaign, index, measurement);
}

void Coordinator::record_probe(CampaignRun& campaign, DeviceIndex device, const Measurement& measurement) {
    record_drift(fleet_, campaign, device, measurement, now_);
    const std::optional<Index> probe = campaign.drift_probe();
    if (!probe || measurement.status == Status::ok) return;
    bans_.review_repeat(campaign, *probe, Task::Kind::retime,
                        campaign.make_entry(*probe, fleet_.device(device).stored_id(), measurement, now_));
}

void Coordinator::begin_spot_checks(CampaignRun& campaign) {
    scheduler_.make_way_for_spot_checks(campaign, now_);
    for (const Index index : campaign.early_stop().spot_checks()) {
        broker_.hurry(campaign.id(), campaign.point(index), now_);
    }
}

void Coordinator::review_baseline(CampaignRun& campaign, Index finished) {
    const bool was_candidate = campaign.baseline().candidate() == finished;
    announcer_.update_baseline(campaign, now_);
    if (was_candidate) report_failed_baseline(campaign);
}

void Coordinator::report_failed_baseline(CampaignRun& campaign) {
    const Measurement* failure = campaign.failure_of_fixed_baseline();
    if (failure == nullptr) return;
    const std::string diagnostic = fmt::format("{}: {}", name_of(failure->status), failure->message);
    if (campaign.needs_baseline_to_verify()) {
        abandon(campaign, fmt::format("the baseline failed on {}, and nothing can be verified without it: {}",
                                      campaign.title(), diagnostic));
    } else {
        warn(fmt::format("the baseline failed on {}: {}", campaign.title(), diagnostic));
    }
}

void Coordinator::stop_early(CampaignRun& campaign, Index last, const Measurement& measurement) {
    abandon(campaign, fmt::format("stopped early on {}: {} configurations from all over the space failed in "
                                  "the same way (the same command tries more). With {}: {}: {}",
                                  campaign.title(), campaign.early_stop().failures(),
                                  to_text(campaign.configuration(last)), name_of(measurement.status),
                                  measurement.message));
}

void Coordinator::take_back_tasks(DeviceIndex device) {
    for (LeasedTask& leased : leases_.revoke_all(device)) {
        if (leased.is_trial() || leased.is_drift_probe()) {
            scheduler_.take_back(leased, now_);
        } else {
            finals_.take_back(std::move(leased));
        }
    }
    wants_sweep_ = true;
}

void Coordinator::abandon(CampaignRun& campaign, std::string reason) {
    if (campaign.phase() == CampaignRun::Phase::abandoned) return;
    leases_.forget_campaign(campaign.id());
    campaign.move_on_to(CampaignRun::Phase::abandoned);
    failures_.push_back(std::move(reason));
}

double Coordinator::advance(double now) {
    now_ = now;
    if (outcome_) return now;
    expire_silent_ranks();
    end_searches();
    supply_devices();
    end_searches();  // A strategy says that it is done only when it is asked for more.
    finals_.advance();
    gate_.advance();
    dispatch_compiles();
    abandon_campaigns_without_devices();
    conclude();
    return next_wake();
}

void Coordinator::expire_silent_ranks() {
    for (const Rank rank : fleet_.find_silent(now_)) {
        warn(fmt::format("rank {} has been silent for {:g} s, so its work goes to others", rank,
                         plan_.job.measure.lease_timeout));
        for (const DeviceIndex device : fleet_.devices_of(rank)) take_back_tasks(device);
        broker_.set_silent(rank, true, now_);
    }
}

void Coordinator::end_searches() {
    std::vector<std::string> without_result;
    for (auto& [id, campaign] : campaigns_) {
        if (!campaign.is_searching() || !campaign.should_end_search(now_)) continue;
        leases_.forget_campaign(id);
        campaign.end_search();
        announcer_.update_baseline(campaign, now_);
        if (campaign.search().finished() == 0) without_result.push_back(campaign.title());
        finals_.begin(campaign);
        wants_sweep_ = true;
    }
    if (without_result.empty()) return;
    std::string where = without_result.front();
    if (without_result.size() > 1) where += fmt::format(", and in {} more", without_result.size() - 1);
    warn("the search ended with no result on " + where);
}

double Coordinator::next_sweep() const {
    return last_sweep_ + sweep_seconds_per_device * static_cast<double>(fleet_.devices().size());
}

void Coordinator::supply_devices() {
    if (now_ < next_sweep() && !awaits_strategy()) return scheduler_.serve(now_);
    scheduler_.sweep(now_);
    last_sweep_ = now_;
    wants_sweep_ = false;
}

void Coordinator::dispatch_compiles() {
    broker_.dispatch([&](std::uint32_t id) { return compile_order(campaigns_.at(id)); }, now_);
    if (const auto& reason = broker_.dead_end()) outcome_ = {Ending::failed, *reason};
}

CompileBroker::Order Coordinator::compile_order(const CampaignRun& campaign) const {
    using enum CompileBroker::Order;
    if (campaign.is_searching()) {
        return lease_depth_.should_compile_slowest_first(campaign) ? slowest_first : arrival;
    }
    const bool may_be_awaited = is_any_searching(campaigns_) || now_ - last_result_ > longest_parking;
    return may_be_awaited ? leftover : parked;
}

void Coordinator::abandon_campaigns_without_devices() {
    for (auto& [id, campaign] : campaigns_) {
        if (!campaign.needs_devices() || !fleet_.is_lost(campaign.model(), now_)) continue;
        abandon(campaign,
                fmt::format("no device is left for {}; the same command resumes", campaign.title()));
    }
}

void Coordinator::conclude() {
    if (outcome_) return;
    for (const auto& [id, campaign] : campaigns_) {
        if (!campaign.is_over()) return;
    }
    outcome_ = failures_.empty() ? RunEnding{} : RunEnding{Ending::failed, failures_.front()};
    if (failures_.size() > 1)
        outcome_->message += fmt::format("\n({} more campaigns failed)", failures_.size() - 1);
}

double Coordinator::next_wake() const {
    // Often enough to notice a silent rank.
    double wake = now_ + std::min(1.0, plan_.job.measure.lease_timeout / 8);
    const auto is_waiting = [](const auto& entry) { return entry.second.search().is_waiting(); };
    if (std::ranges::any_of(campaigns_, is_waiting)) {
        // A strategy that said "wait" sends no message when it is ready, so it is asked ever more seldom.
        wake = std::min(wake, now_ + std::max(0.005, (now_ - last_result_) / 4));
    }
    if (now_ < search_deadline(plan_)) wake = std::min(wake, search_deadline(plan_));
    return wants_sweep_ ? std::min(wake, next_sweep()) : wake;
}

bool Coordinator::awaits_strategy() const {
    bool is_any_waiting = false;
    for (const auto& [id, campaign] : campaigns_) {
        if (campaign.search().in_flight() > 0) return false;
        is_any_waiting |= campaign.search().is_waiting() && fleet_.models()[campaign.model()].usable > 0;
    }
    return is_any_waiting;
}

Progress Coordinator::progress() const { return tally_.progress(campaigns_, now_, search_deadline(plan_)); }

}  // namespace tutti::detail
