#include "coordinator/campaign/campaign_run.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "coordinator/plan_rules.h"
#include "coordinator/resume.h"
#include "program/baseline.h"
#include "store/note_names.h"

namespace tutti::detail {
namespace {

/// CPU times wander, and one CPU alone has nothing to be compared with.
double drift_noise(const Fleet& fleet, const ModelGroup& group) {
    if (fleet.device(group.devices.front()).record.info.is_gpu) return 0.03;
    return group.devices.size() > 1 ? 0.1 : never;
}

/// How many of the rows were found while the space was another.
constexpr const char* earlier_rows_note = "rows from earlier spaces";
constexpr const char* probe_note = "drift probe";
constexpr const char* probe_since_note = "drift probe since";

/// The row of the probe that the latest drift samples are of. Null if there is none.
const Trial* stored_drift_probe(const Campaign& stored) {
    if (stored.drift.empty()) return nullptr;
    const Value* noted = find_value(stored.info.notes, probe_note);
    for (const Trial& trial : stored.trials) {
        if (trial.measurement.status != Status::ok) continue;
        // Without the note, it is the first row that was valid when the samples began.
        const bool is_probe = noted != nullptr
                                  ? to_text(*noted) == to_text(values_at(stored.info.parameters, trial.point))
                                  : trial.finished_s <= stored.drift.front().at_s;
        if (is_probe) return &trial;
    }
    return nullptr;
}

std::size_t rows_from_earlier_spaces(const CampaignRecord& campaign) {
    const Value* noted = find_value(campaign.notes, earlier_rows_note);
    return noted != nullptr ? static_cast<std::size_t>(to_number(*noted).value_or(0)) : 0;
}

/// Whether their spaces have as many configurations and values, and leave out as many rows.
bool have_same_extent(const CampaignRecord& one, const CampaignRecord& other) {
    const auto has_as_many_values = [](const Parameter& a, const Parameter& b) {
        return a.values.size() == b.values.size();
    };
    return one.space_size == other.space_size && one.outside.size() == other.outside.size() &&
           std::ranges::equal(one.parameters, other.parameters, has_as_many_values);
}

bool has_last_run_ended_as(const Results& stored, RunRecord::State state) {
    return !stored.runs.empty() && stored.runs.back().state == state;
}

bool was_interrupted(const Results& stored) {
    return has_last_run_ended_as(stored, RunRecord::State::stopped) ||
           has_last_run_ended_as(stored, RunRecord::State::running);
}

}  // namespace

bool same_values(const NamedValues& a, const NamedValues& b) {
    return a.size() == b.size() && std::ranges::all_of(a, [&](const auto& named) {
               const Value* other = find_value(b, named.first);
               return other != nullptr && same_value(named.second, *other);
           });
}

double device_seconds(const Measurement& measurement) {
    const Phases& phases = measurement.phases;
    return (phases.setup_ms + phases.verify_ms + phases.benchmark_ms) / 1000.0;
}

std::string campaign_title(const CampaignRecord& campaign) {
    std::string text = campaign.model.name;
    for (const std::string& name : campaign.listed_constants) {
        if (const Value* value = find_value(campaign.constants, name)) {
            text += fmt::format(", {}={}", name, to_text(*value));
        }
    }
    return text;
}

CampaignRun::CampaignRun(const Plan& plan, Store& store, const Fleet& fleet, std::size_t model,
                         Problem problem, const Campaign& earlier, std::set<std::string>& warned_metrics)
    : plan_(plan),
      store_(store),
      model_(model),
      problem_(std::move(problem)),
      points_(plan.job.parameters, earlier.info.parameters),
      scorer_(plan.job, problem_, fleet.models()[model].model, warned_metrics),
      search_(plan.job, problem_.space, strategy_may_block(plan)),
      drift_(plan.job.measure.drift_interval, drift_noise(fleet, fleet.models()[model])),
      record_(earlier.info),
      retries_(plan, earlier, was_interrupted(store.results())),
      are_finals_stale_(earlier.info.objectives != plan.job.search.objectives),
      is_from_before_audits_(!earlier.trials.empty() && find_value(record_.notes, ending_note) == nullptr &&
                             has_last_run_ended_as(store.results(), RunRecord::State::done)) {
    fill_record(fleet.models()[model]);
    restore(earlier);
    retries_.write_to(record_.notes);
    const std::uint64_t spent = search_.finished() + search_.retries_left();
    const std::uint64_t still_allowed = search_.planned() - std::min(search_.planned(), spent);
    record_.planned = earlier.trials.size() + still_allowed;
}

void CampaignRun::fill_record(const ModelGroup& group) {
    const Job& job = plan_.job;
    record_.model = group.model;
    record_.compiler = group.compiler;
    record_.constants = problem_.constants;
    record_.listed_constants = keys_of_problems(job, store_.results());
    std::erase_if(record_.notes, [](const auto& note) { return note.first == stand_in_note; });
    if (job.is_baseline_pinned_out) record_.notes.emplace_back(stand_in_note, true);
    record_.problem_size = problem_.size;
    record_.parameters = points_.stored_parameters();
    record_.objectives = job.search.objectives;
    record_.strategy = job.search.strategy;
    record_.seed = job.search.seed;
    record_.space_size = problem_.space.size();
    if (problem_.space.is_vast()) set_value(record_.notes, "space size", problem_.space.short_count());
    // Stored rows refer to metrics by position, so new ones go at the end.
    for (const auto& [name, formula] : job.metrics) {
        const std::size_t column = std::ranges::find(record_.metrics, name) - record_.metrics.begin();
        if (column == record_.metrics.size()) record_.metrics.push_back(name);
        metric_columns_.push_back(column);
    }
}

void CampaignRun::restore_drift(const Campaign& earlier) {
    if (earlier.drift.empty()) return;
    if (const Trial* probe = stored_drift_probe(earlier)) first_valid_ = find_stored(probe->point);
    // If the space has lost the old probe, its samples say nothing about the next one.
    if (!first_valid_) {
        probe_since_ = never;
        return;
    }
    if (const Value* since = find_value(record_.notes, probe_since_note))
        probe_since_ = to_number(*since).value_or(0);
    for (const DriftSample& sample : earlier.drift) {
        if (sample.at_s >= probe_since_) drift_.add(sample.device, sample.at_s, sample.time_ms, 0);
    }
}

void CampaignRun::restore(const Campaign& earlier) {
    restore_drift(earlier);
    bool has_regained_rows = false;
    for (const Point& point : std::exchange(record_.outside, {})) {
        if (find_stored(point)) has_regained_rows = true;
    }
    if (has_regained_rows) are_finals_stale_ = true;
    const std::size_t earlier_rows = rows_from_earlier_spaces(earlier.info);
    for (std::size_t row = 0; row < earlier.trials.size(); ++row) {
        const Trial& trial = earlier.trials[row];
        const std::optional<Index> index = find_stored(trial.point);
        if (!index) {
            record_.outside.push_back(trial.point);
        } else if (retries_.is_due(trial)) {
            search_.add_retry(*index);
        } else {
            learn(*index, trial.measurement, slowness_of(trial));
        }
        if (row < earlier_rows) search_.wait_anew();
    }
    // A long wait for a gain in one space says nothing about another.
    if (!earlier.trials.empty() && (has_regained_rows || !have_same_extent(record_, earlier.info))) {
        set_value(record_.notes, earlier_rows_note, static_cast<std::int64_t>(earlier.trials.size()));
        search_.wait_anew();
    }
}

void CampaignRun::begin(bool is_alone) {
    if (!record_.outside.empty()) {
        warn(fmt::format(
            "{} stored rows of {} are outside the space now: they stay stored, but are left out of "
            "the ranking until the space holds them again",
            record_.outside.size(), title()));
    }
    if (!stops_early(plan_) || first_valid_) early_stop_.disarm();
    if (has_baseline(plan_) && !begin_fixed_baseline(is_alone)) offer_baselines();
    queue_starting_points(is_alone);
}

void CampaignRun::store_start() {
    // These come first: if this run dies, the new record alone would not show that they are out of date.
    if (id() < store_.results().campaigns.size()) {
        revise_stored_final(stored().leaders);
        revise_stored_final(stored().portability);
    }
    store_.append(record_);
}

void CampaignRun::revise_stored_final(Final final) {
    if (final.entries.empty()) return;
    const auto is_due = [&](const Trial& entry) { return retries_.is_due(entry); };
    if (std::erase_if(final.entries, is_due) == 0 && !are_finals_stale_) return;
    final.trials_seen = 0;
    store_.append(std::move(final));
}

void CampaignRun::drop_note(std::string_view name) {
    if (std::erase_if(record_.notes, [&](const auto& note) { return note.first == name; }) > 0)
        store_.append(record_);
}

void CampaignRun::add_notes(const NamedValues& notes) {
    bool has_changed = false;
    for (const auto& [name, value] : notes) {
        const Value* known = find_value(record_.notes, name);
        if (known != nullptr && to_text(*known) == to_text(value)) continue;
        set_value(record_.notes, name, value);
        has_changed = true;
    }
    if (has_changed) store_.append(record_);
}

/// False if the job names no baseline that this campaign can use.
bool CampaignRun::begin_fixed_baseline(bool is_alone) {
    const Job& job = plan_.job;
    if (job.baseline.empty() || job.is_baseline_pinned_out) return false;
    const std::optional<Index> index = find(job.baseline);
    if (!index) {
        const std::string fault = fmt::format("the baseline {} breaks a restriction or a launch limit on {}",
                                              to_text(job.baseline), title());
        if (is_alone || needs_baseline_to_verify()) fail_at(job.baseline_origin, fault);
        warn(fault + ", so the first configuration that runs is used there");
        return false;
    }
    // On a resume with the budget spent, nothing is verified but the finalists, and a stored row will do.
    if (!search_.add(*index) && first_valid_) return false;
    baseline_.insist_on(*index);
    return true;
}

void CampaignRun::offer_baselines() {
    const std::optional<Index> old_baseline = find_stored(record_.baseline);
    if (old_baseline && search_.state(*old_baseline) == Search::State::succeeded) {
        return baseline_.offer(*old_baseline);
    }
    // Stored results were verified against the old baseline, so only one of them can take its place.
    if (first_valid_ && needs_baseline_to_verify()) return baseline_.offer(*first_valid_);
    search_.add(0);
    baseline_.offer(0);
    if (first_valid_) baseline_.offer(*first_valid_);
}

void CampaignRun::queue_starting_points(bool is_alone) {
    for (const NamedValues& start : plan_.job.search.start) {
        if (const auto index = find(start)) {
            search_.add(*index);
            continue;
        }
        const std::string fault =
            fmt::format("the starting point {} is not in the space of {}", to_text(start), title());
        if (is_alone) fail_at(plan_.job.search.origin, fault);
        warn(fault);
    }
}

NamedValues CampaignRun::configuration(Index index) const {
    return values_at(plan_.job.parameters, point(index));
}

std::optional<Index> CampaignRun::find(const NamedValues& values) const {
    const auto found = find_point(plan_.job.parameters, values);
    return found ? problem_.space.find(*found) : std::nullopt;
}

std::optional<Index> CampaignRun::find_stored(const Point& point) const {
    const auto today = points_.from_stored(point);
    return today ? problem_.space.find(*today) : std::nullopt;
}

bool CampaignRun::is_estimated(Index index) const {
    const auto row = std::ranges::find(stored().trials, stored_point(index), &Trial::point);
    return row != stored().trials.end() && row->measurement.estimate;
}

void CampaignRun::move_on_to(Phase next) {
    if (next <= phase_) throw std::logic_error("a campaign cannot go back to an earlier phase");
    if (is_searching()) search_.close();
    phase_ = next;
}

void CampaignRun::reopen(Phase earlier) {
    if (phase_ != Phase::done || earlier == Phase::searching)
        throw std::logic_error("only the finals of a campaign that is done can be reopened");
    phase_ = earlier;
}

std::vector<Index> CampaignRun::take_trials(std::size_t room) {
    const std::set<Index>& spot_checks = early_stop_.spot_checks();
    std::vector<Index> trials;
    // Even a full device takes the baseline, since its other trials may be waiting for that.
    if (const std::optional<Index> candidate = baseline_.candidate()) {
        const bool may_run = spot_checks.empty() || spot_checks.contains(*candidate);
        if (may_run && search_.take_if_queued(*candidate)) trials.push_back(*candidate);
    }
    for (const Index index : spot_checks) {
        if (trials.size() < room && search_.take_if_queued(index)) trials.push_back(index);
    }
    if (!spot_checks.empty() || trials.size() >= room) return trials;
    for (const Index index : search_.take(room - trials.size())) {
        baseline_.offer(index);
        trials.push_back(index);
    }
    return trials;
}

Trial CampaignRun::make_trial(Index index, std::uint32_t stored_device, Measurement measurement, double now,
                              float drift) const {
    if (retries_failures(plan_)) note_limit(measurement, plan_.job.measure);
    std::vector<double> metrics(record_.metrics.size(), not_measured);
    const std::vector<double> values = scorer_.metrics(index, measurement, drift);
    for (std::size_t k = 0; k < values.size(); ++k) metrics[metric_columns_[k]] = values[k];
    return {.campaign = id(),
            .device = stored_device,
            .point = stored_point(index),
            .finished_s = now,
            .drift = drift,
            .measurement = std::move(measurement),
            .metrics = std::move(metrics)};
}

CampaignRun::TrialEffect CampaignRun::add_trial(Index index, std::uint32_t stored_device,
                                                const Measurement& measurement, double now) {
    is_from_before_audits_ = false;
    drop_note(ending_note);
    const bool is_retry = search_.is_retry(index);
    Trial row =
        make_trial(index, stored_device, measurement, now, static_cast<float>(drift_.ratio(stored_device)));
    store_.append(is_retry ? Record(Replacement{std::move(row)}) : Record(std::move(row)));
    ++pace_.trials;
    pace_.device_seconds += device_seconds(measurement);
    const Cost cost = learn(index, measurement, drift_.correction(stored_device));
    // Retries are likely to fail alike, and giving up would keep the rest of them from running.
    if (measurement.status != Status::ok && (is_retry || search_.retries_left() > 0)) return {cost};
    return {cost, watch_failures(index, measurement)};
}

Cost CampaignRun::learn(Index index, const Measurement& measurement, double slowness) {
    const bool succeeded = measurement.status == Status::ok;
    const Cost cost = scorer_.cost(index, measurement, slowness);
    const Phases& phases = measurement.phases;
    // A program that was at hand says nothing of what its neighbours cost, and nor does setting up.
    if (phases.compile_ms > 0)
        search_.note_effort(index, (phases.compile_ms + phases.verify_ms + phases.benchmark_ms) / 1000.0);
    search_.record(index, succeeded, cost);
    if (succeeded && !measurement.estimate && !first_valid_) first_valid_ = index;
    return cost;
}

/// True if spot checks begin with this result.
bool CampaignRun::watch_failures(Index index, const Measurement& measurement) {
    const bool had_spot_checks = !early_stop_.spot_checks().empty();
    early_stop_.observe(index, measurement, search_, problem_.space, record_.seed);
    if (had_spot_checks || early_stop_.spot_checks().empty()) return false;
    // Workers hold back all but the baseline's candidate, so each spot check has to become that in turn.
    if (needs_baseline_to_verify()) {
        for (const Index check : early_stop_.spot_checks()) baseline_.prefer(check);
    }
    return true;
}

bool CampaignRun::should_end_search(double now) {
    if (search_.is_over()) return true;
    if (now < search_deadline(plan_)) return false;
    // A baseline that is under way when time runs out may finish: it is the only result there will be.
    if (!std::exchange(is_time_up_, true)) baseline_at_deadline_ = baseline_.candidate();
    if (first_valid_ || !baseline_at_deadline_) return true;
    return search_.state(*baseline_at_deadline_) != Search::State::in_flight;
}

void CampaignRun::end_search() {
    if (search_.retries_left() > 0) {
        warn(fmt::format("the time limit is spent, so {} stored failures of {} were not tried again",
                         search_.retries_left(), title()));
    }
    if (!is_from_before_audits_) add_notes({{ending_note, std::string(search_.reason_to_end())}});
    if (search_.reason_to_end() == "converge") {
        const Convergence& convergence = search_.convergence();
        add_notes({{sureness_note, convergence.sureness()},
                   {quiet_results_note, static_cast<std::int64_t>(convergence.quiet_results())}});
    }
    move_on_to(Phase::final);
}

std::optional<Point> CampaignRun::baseline_outside_space() const {
    const Job& job = plan_.job;
    if (!job.is_baseline_pinned_out || !verifies_against_baseline(job, record_.model.backend))
        return std::nullopt;
    return find_point(job.parameters, job.baseline);
}

bool CampaignRun::needs_baseline_to_verify() const {
    return !plan_.job.is_baseline_pinned_out && verifies_against_baseline(plan_.job, record_.model.backend);
}

bool CampaignRun::update_baseline() {
    if (!has_baseline(plan_) || !baseline_.update(search_)) return false;
    const std::optional<Index> candidate = baseline_.candidate();
    if (!candidate) return false;
    const bool is_known = baseline_.is_confirmed() || baseline_.is_fixed();
    if (is_known && stored_point(*candidate) != record_.baseline) {
        record_.baseline = stored_point(*candidate);
        store_.append(record_);
    }
    return true;
}

const Measurement* CampaignRun::failure_of_fixed_baseline() const {
    const std::optional<Index> index = baseline_.is_fixed() ? find(plan_.job.baseline) : std::nullopt;
    if (!index || search_.state(*index) != Search::State::failed) return nullptr;
    return &std::ranges::find(stored().trials, stored_point(*index), &Trial::point)->measurement;
}

double CampaignRun::slowness_of(const Trial& row) const {
    if (row.finished_s < probe_since_) return row.drift > 0 ? row.drift : 1;
    return drift_.correction_at(row.device, row.finished_s);
}

std::optional<Index> CampaignRun::drift_probe() const {
    return watches_drift(plan_) ? first_valid_ : std::nullopt;
}

std::optional<Index> CampaignRun::take_drift_turn(std::uint32_t stored_device, double now) {
    if (!drift_probe() || plan_.job.measure.drift_interval <= 0) return std::nullopt;
    return drift_.take_turn(stored_device, now) ? drift_probe() : std::nullopt;
}

bool CampaignRun::add_drift_sample(std::uint32_t stored_device, const Measurement& measurement, double now) {
    if (measurement.status != Status::ok || !(measurement.time_ms > 0)) {
        drift_.skip(stored_device, now + plan_.job.measure.drift_interval);
        return false;
    }
    if (first_valid_) {
        if (probe_since_ == never) probe_since_ = now;
        add_notes({{probe_note, to_text(values_at(record_.parameters, stored_point(*first_valid_)))},
                   {probe_since_note, probe_since_}});
    }
    drift_.add(stored_device, now, measurement.time_ms, measurement.phases.benchmark_ms / 1000.0);
    store_.append(DriftSample{id(), stored_device, now, measurement.time_ms, drift_.ratio(stored_device)});
    return true;
}

bool CampaignRun::has_current_final() const {
    const Final& final = stored().leaders;
    if (final.entries.empty() || final.trials_seen != stored().trials.size()) return false;
    for (const Trial& entry : final.entries) {
        if (entry.measurement.status == Status::ok && !find_stored(entry.point)) return false;
    }
    return !baseline_.is_confirmed() ||
           std::ranges::count(final.entries, record_.baseline, &Trial::point) > 0;
}

}  // namespace tutti::detail
