#include "coordinator/coordinator.h"

#include <fmt/core.h>

#include <algorithm>

#include "coordinator/campaign/drift_watch.h"
#include "coordinator/campaign/transfer.h"
#include "coordinator/scheduling/lease_depth.h"

namespace tutti {
namespace {

/// A sweep visits every device, so a large job can afford fewer.
constexpr double sweep_seconds_per_device = 5e-5;
/// Finals that take longer than this may be waiting for a parked compile.
constexpr double longest_parking = 10;

bool is_searching(const std::pair<const std::uint32_t, CampaignRun>& entry) {
    return entry.second.phase == CampaignRun::Phase::searching;
}

}  // namespace

Coordinator::Coordinator(const Plan& plan, Transport& transport, Store& store,
                         const std::vector<Hello>& hellos, const Binding& binding, double now)
    : run_(plan, transport, store, hellos, binding, now),
      scheduler_(run_),
      finals_(run_, scheduler_),
      gate_(run_),
      started_(now),
      last_result_(now) {
    tell_priors(run_);
}

void Coordinator::start() {
    for (const Seat& seat : run_.fleet.seats()) run_.store.append(seat.record);
    for (const auto& [id, campaign] : run_.campaigns) run_.store.append(campaign.record);
    for (const auto& [id, index] : gate_.culprits()) {
        CampaignRun& campaign = run_.campaigns.at(id);
        const std::string message = fmt::format("the whole job died {} times while this configuration ran",
                                                StartGate::allowed_deaths);
        record_trial(campaign, index, run_.fleet.models()[campaign.model].seats.front(),
                     {Status::crash, message});
    }
    for (auto& [id, campaign] : run_.campaigns) {
        run_.update_baseline(campaign);
        check_fixed_baseline(campaign);
    }
}

void Coordinator::handle(Incoming incoming, double now) {
    run_.now = now;
    if (run_.fleet.hear(incoming.from, now)) {
        run_.plan.warn(fmt::format("rank {} answers again", incoming.from));
        run_.broker.set_silent(incoming.from, false, now);
    }
    has_news_ = true;
    std::visit([&](auto& message) { on(incoming.from, message); }, incoming.message);
}

void Coordinator::on(Rank /*from*/, TaskDone& done) {
    const auto held = run_.leases.settle(done.id);
    if (!held) return;
    if (done.measurements.size() != held->task.points.size())
        throw std::logic_error("a task was half answered");
    CampaignRun& campaign = run_.campaigns.at(held->task.campaign);
    scheduler_.mark(held->seat);
    last_result_ = run_.now;
    if (is_trial(*held)) {
        record_trial(campaign, held->index, held->seat, std::move(done.measurements.front()));
    } else if (held->task.kind == Task::Kind::retime) {
        record_drift(run_, campaign, held->seat, done.measurements.front());
    } else {
        finals_.record(*held, std::move(done.measurements));
    }
}

void Coordinator::on(Rank from, const Built& built) {
    if (const auto campaign = run_.broker.on_built(from, built, run_.now)) {
        run_.campaigns.at(*campaign).pace.compile_seconds += built.compile_ms / 1000;
    }
}

void Coordinator::on(Rank from, const DeviceLost& lost) {
    const SeatId id = run_.fleet.seats_of(from).at(lost.device);
    const Seat& seat = run_.fleet.seat(id);
    if (seat.is_retired) return;
    run_.plan.warn(fmt::format("{} is retired: {}", describe(seat), lost.reason));
    run_.fleet.retire(id, lost.reason);
    run_.store.append(seat.record);
    take_back_tasks(id);
}

void Coordinator::on(Rank /*from*/, const Fatal& fatal) {
    if (!outcome_) outcome_ = {fatal.ending, fatal.message};
}

void Coordinator::record_trial(CampaignRun& campaign, Index index, SeatId seat, Measurement measurement) {
    const std::uint32_t device = run_.fleet.seat(seat).record.id;
    run_.store.append(campaign.make_trial(index, device, std::move(measurement), run_.now));
    const Measurement stored = run_.store.results().campaigns[campaign.id()].trials.back().measurement;
    ++finished_;
    failed_ += stored.status == Status::ok ? 0 : 1;
    latest_ = &campaign;
    ++campaign.pace.trials;
    campaign.pace.device_seconds += device_seconds(stored);

    const Cost cost = campaign.learn(index, stored, campaign.drift.correction(device));
    tell_siblings(run_, campaign, index, cost);
    if (campaign.reference == index && !run_.plan.is_replay) record_drift(run_, campaign, seat, stored);

    const bool was_probing = !campaign.early_stop.probes().empty();
    campaign.early_stop.observe(index, stored, campaign.search, campaign.problem.space, campaign.record.seed);
    if (!was_probing && !campaign.early_stop.probes().empty()) scheduler_.make_way_for_probes(campaign);
    const bool was_candidate = campaign.baseline.candidate() == index;
    run_.update_baseline(campaign);
    if (was_candidate) check_fixed_baseline(campaign);
    if (campaign.early_stop.has_given_up()) {
        abandon(campaign,
                fmt::format("stopped early on {}: {} configurations from all over the space failed in "
                            "the same way (the same command tries more). With {}: {}: {}",
                            campaign.title(), campaign.early_stop.failures(),
                            to_text(campaign.configuration(index)), name_of(stored.status), stored.message));
    }
}

void Coordinator::check_fixed_baseline(CampaignRun& campaign) {
    const auto index = campaign.baseline.is_fixed() ? campaign.find(run_.plan.job.baseline) : std::nullopt;
    if (!index || campaign.search.state(*index) != Search::State::failed) return;
    const auto& trials = run_.store.results().campaigns[campaign.id()].trials;
    const Measurement& failure =
        std::ranges::find(trials, campaign.points.to_stored(campaign.problem.space.point(*index)),
                          &Trial::point)
            ->measurement;
    const std::string diagnostic = fmt::format("{}: {}", name_of(failure.status), failure.message);
    if (needs_baseline(run_.plan.job, campaign.record.model.backend)) {
        abandon(campaign, fmt::format("the baseline failed on {}, and nothing can be verified without it: {}",
                                      campaign.title(), diagnostic));
    } else {
        run_.plan.warn(fmt::format("the baseline failed on {}: {}", campaign.title(), diagnostic));
    }
}

void Coordinator::take_back_tasks(SeatId seat) {
    for (Leases::Held& held : run_.leases.revoke(seat, [](const Leases::Held&) { return true; })) {
        if (is_trial(held) || held.task.kind == Task::Kind::retime) {
            scheduler_.take_back(held);
        } else {
            finals_.take_back(std::move(held));
        }
    }
    has_news_ = true;
}

void Coordinator::expire_silent_ranks() {
    for (const Rank rank : run_.fleet.find_silent(run_.now)) {
        run_.plan.warn(fmt::format("rank {} has been silent for {:g} s, so its work goes to others", rank,
                                   run_.plan.job.measure.lease_timeout));
        for (const SeatId seat : run_.fleet.seats_of(rank)) take_back_tasks(seat);
        run_.broker.set_silent(rank, true, run_.now);
    }
}

bool Coordinator::is_search_over(const CampaignRun& campaign) {
    if (campaign.search.is_over()) return true;
    if (!run_.is_time_up()) return false;
    // A baseline that is under way when time runs out may finish: it is the only result there will be.
    const auto awaited =
        awaited_baselines_.try_emplace(campaign.id(), campaign.baseline.candidate()).first->second;
    return campaign.reference || !awaited || campaign.search.state(*awaited) != Search::State::out;
}

void Coordinator::end_searches() {
    for (auto& [id, campaign] : run_.campaigns) {
        if (campaign.phase != CampaignRun::Phase::searching || !is_search_over(campaign)) continue;
        run_.leases.forget_campaign(id);
        campaign.search.close();
        run_.update_baseline(campaign);
        if (campaign.search.finished() == 0)
            run_.plan.warn("the search ended with no result on " + campaign.title());
        finals_.begin(campaign);
        has_news_ = true;
    }
}

void Coordinator::abandon(CampaignRun& campaign, std::string reason) {
    if (campaign.phase == CampaignRun::Phase::abandoned) return;
    run_.leases.forget_campaign(campaign.id());
    campaign.search.close();
    campaign.phase = CampaignRun::Phase::abandoned;
    failures_.push_back(std::move(reason));
}

void Coordinator::conclude() {
    bool is_over = true;
    for (auto& [id, campaign] : run_.campaigns) {
        using enum CampaignRun::Phase;
        if (campaign.phase < done && campaign.phase != ranked &&
            run_.fleet.is_lost(campaign.model, run_.now)) {
            abandon(campaign,
                    fmt::format("no device is left for {}; the same command resumes", campaign.title()));
        }
        is_over = is_over && campaign.phase >= done;
    }
    if (!is_over || outcome_) return;
    outcome_ = failures_.empty() ? RunEnding{} : RunEnding{Ending::failed, failures_.front()};
    if (failures_.size() > 1)
        outcome_->message += fmt::format("\n({} more campaigns failed)", failures_.size() - 1);
}

CompileBroker::Order Coordinator::compile_order(const CampaignRun& campaign) const {
    using enum CompileBroker::Order;
    if (campaign.phase == CampaignRun::Phase::searching) {
        return should_compile_slowest_first(run_, campaign) ? slowest_first : arrival;
    }
    const bool is_wanted =
        std::ranges::any_of(run_.campaigns, is_searching) || run_.now - last_result_ > longest_parking;
    return is_wanted ? leftover : parked;
}

double Coordinator::advance(double now) {
    run_.now = now;
    if (outcome_) return now;
    expire_silent_ranks();
    end_searches();

    const double sweep_gap = sweep_seconds_per_device * static_cast<double>(run_.fleet.seats().size());
    if (now >= last_sweep_ + sweep_gap || awaits_strategy()) {
        scheduler_.sweep();
        last_sweep_ = now;
        has_news_ = false;
    } else {
        scheduler_.serve();
    }
    end_searches();
    finals_.advance();
    gate_.advance();
    run_.broker.dispatch([&](std::uint32_t id) { return compile_order(run_.campaigns.at(id)); }, now);
    conclude();

    double wake = now + std::min(1.0, run_.plan.job.measure.lease_timeout / 8);
    if (std::ranges::any_of(run_.campaigns,
                            [](const auto& entry) { return entry.second.search.is_waiting(); })) {
        wake = std::min(wake, now + std::max(0.005, (now - last_result_) / 4));
    }
    if (!run_.is_time_up()) wake = std::min(wake, run_.plan.job.search.time_limit.value_or(never));
    return has_news_ ? std::min(wake, last_sweep_ + sweep_gap) : wake;
}

bool Coordinator::awaits_strategy() const {
    bool is_any_waiting = false;
    for (const auto& [id, campaign] : run_.campaigns) {
        if (campaign.search.out() > 0) return false;
        is_any_waiting |= campaign.search.is_waiting() && run_.fleet.models()[campaign.model].usable > 0;
    }
    return is_any_waiting;
}

Progress Coordinator::progress() const {
    Progress progress{.finished_now = finished_,
                      .failed_now = failed_,
                      .seconds = run_.now - started_,
                      .seconds_left = run_.plan.job.search.time_limit.value_or(never) - run_.now,
                      .campaigns = run_.campaigns.size(),
                      .is_searching = std::ranges::any_of(run_.campaigns, is_searching)};
    for (const auto& [id, campaign] : run_.campaigns) {
        progress.finished += campaign.search.finished();
        progress.planned += std::max(campaign.search.planned(), campaign.search.finished());
        progress.campaigns_done += campaign.phase >= CampaignRun::Phase::done ? 1 : 0;
    }
    if (latest_ != nullptr && latest_->leader) {
        const Objective& objective = latest_->record.objectives.front();
        const double best = latest_->search.best().value_or(not_measured) * (objective.maximize ? -1 : 1);
        progress.best =
            fmt::format("{:.4g} {}{} at {}", best, objective.name == "time_ms" ? "ms" : objective.name,
                        progress.campaigns > 1 ? " on " + latest_->title() : "",
                        to_text(latest_->configuration(*latest_->leader)));
    }
    return progress;
}

}  // namespace tutti
