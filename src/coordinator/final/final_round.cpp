#include "coordinator/final/final_round.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "coordinator/final/verdicts.h"

namespace tutti::detail {

FinalRound::FinalRound(const Job& job, const CampaignRun& campaign, Setup setup)
    : job_(job), campaign_(campaign), setup_(std::move(setup)) {
    take_up_stored_failures();
    if (setup_.keeps_timings) {
        keep_stored_timings();
        return;
    }
    admit_next_leaders();
    for (const Index index : setup_.finalists.others) admit(index);
}

const Final& FinalRound::stored_final() const {
    return setup_.kind == Final::Kind::leaders ? campaign_.stored().leaders : campaign_.stored().portability;
}

void FinalRound::keep_stored_timings() {
    for (const Trial& entry : stored_final().entries) {
        const std::optional<Index> index = campaign_.find_stored(entry.point);
        if (!index || entry.measurement.status != Status::ok) continue;
        admitted_.push_back(*index);
        timed_.emplace_back(*index, entry);
        audits_[*index] = passed_audits(campaign_.stored(), entry.point);
    }
    const std::vector<Index>& ranked = setup_.finalists.ranked;
    for (; leaders_admitted_ < ranked.size(); ++leaders_admitted_) {
        if (!is_admitted(ranked[leaders_admitted_]) && !failed_.contains(ranked[leaders_admitted_])) break;
    }
}

/// Another campaign may ban a configuration at any time.
void FinalRound::take_up_stored_failures() {
    for (const Trial& entry : stored_final().entries) {
        const std::optional<Index> index = campaign_.find_stored(entry.point);
        if (index && entry.measurement.status != Status::ok) failed_.insert_or_assign(*index, entry);
    }
    for (const Index index : admitted_) {
        const Trial* failure = failure_in_finals(campaign_.stored(), campaign_.stored_point(index));
        if (failure != nullptr) failed_.insert_or_assign(index, *failure);
    }
    std::erase_if(admitted_, [&](Index index) { return failed_.contains(index); });
    std::erase_if(timed_, [&](const auto& timed) { return failed_.contains(timed.first); });
}

bool FinalRound::is_admitted(Index index) const {
    return std::ranges::find(admitted_, index) != admitted_.end();
}

void FinalRound::admit(Index index) {
    if (failed_.contains(index) || is_admitted(index)) return;
    const Point point = campaign_.stored_point(index);
    if (const Trial* failure = failure_in_finals(campaign_.stored(), point)) {
        failed_.emplace(index, *failure);
        return;
    }
    admitted_.push_back(index);
    audits_[index] = passed_audits(campaign_.stored(), point);
    needs_timing_ = true;
    for (NamedValues& constants : extra_problems(job_, campaign_, index)) {
        add_task({.kind = Task::Kind::check,
                  .points = {campaign_.point(index)},
                  .other_constants = std::move(constants)},
                 index);
    }
}

void FinalRound::admit_next_leaders() {
    const std::vector<Index>& ranked = setup_.finalists.ranked;
    const std::vector<double>& times = setup_.finalists.times_ms;
    std::optional<std::size_t> leader;
    for (std::size_t places = setup_.count; places > 0 && leaders_admitted_ < ranked.size();) {
        if (leader && !times.empty() && is_costly_loser(times[leaders_admitted_], times[*leader])) return;
        const Index index = ranked[leaders_admitted_++];
        admit(index);
        if (failed_.contains(index)) continue;
        if (!leader) leader = leaders_admitted_ - 1;
        --places;
    }
}

bool FinalRound::has_leader_left() const {
    for (std::size_t k = 0; k < leaders_admitted_; ++k) {
        if (!failed_.contains(setup_.finalists.ranked[k])) return true;
    }
    return false;
}

void FinalRound::add_task(Task task, Index index) {
    unleased_.push_back({std::move(task), index});
    ++unanswered_;
}

/// A step is checks, one timing or one audit.
void FinalRound::advance() {
    while (unanswered_ == 0) {
        take_up_stored_failures();
        if (!has_leader_left()) admit_next_leaders();
        if (unanswered_ > 0) return;
        if (needs_timing_ && !admitted_.empty()) {
            if (setup_.is_timed) return plan_timing();
            copy_search_rows();
        }
        const std::optional<Index> index = contender();
        if (!index || failed_.contains(*index)) return;
        if (!is_admitted(*index)) {
            admit(*index);
            continue;
        }
        const std::optional<Task::Kind> audit = missing_audit(job_, audits_.at(*index));
        if (!audit) return;
        add_task({.kind = *audit, .points = {campaign_.point(*index)}}, *index);
    }
}

void FinalRound::plan_timing() {
    Task task{.kind = Task::Kind::final};
    for (const Index index : admitted_) task.points.push_back(campaign_.point(index));
    add_task(std::move(task), 0);
    timed_.clear();
    needs_timing_ = false;
}

void FinalRound::copy_search_rows() {
    const std::vector<Trial>& rows = campaign_.stored().trials;
    // Those that have a timing come first.
    while (timed_.size() < admitted_.size()) {
        const Index index = admitted_[timed_.size()];
        Trial entry =
            rows.at(std::ranges::find(rows, campaign_.stored_point(index), &Trial::point) - rows.begin());
        entry.measurement.phases = {};  // That time was spent only once.
        timed_.emplace_back(index, std::move(entry));
    }
    needs_timing_ = false;
}

/// The ranking itself is asked, so that the audit cannot miss the one that `best` will name.
std::optional<Index> FinalRound::contender() const {
    if (setup_.kind == Final::Kind::portability) return setup_.choice;
    Campaign outcome = campaign_.stored();
    outcome.leaders = result();
    const std::optional<Point> winner = crowned_in(outcome);
    return winner ? campaign_.find_stored(*winner) : std::nullopt;
}

std::vector<LeasedTask> FinalRound::take_tasks() {
    // Each change of size costs the device an upload.
    std::ranges::stable_sort(unleased_, {},
                             [](const LeasedTask& leased) { return leased.task.other_constants; });
    return std::exchange(unleased_, {});
}

void FinalRound::give_back(LeasedTask task) { unleased_.push_back(std::move(task)); }

std::vector<std::pair<Index, Trial>> FinalRound::record(const LeasedTask& leased, std::uint32_t stored_device,
                                                        std::vector<Measurement> measurements, double now) {
    --unanswered_;
    const Task& task = leased.task;
    std::vector<std::pair<Index, Trial>> failures;
    for (std::size_t k = 0; k < measurements.size(); ++k) {
        Measurement& measurement = measurements[k];
        const Index index = task.kind == Task::Kind::final ? admitted_.at(k) : leased.index;
        if (measurement.status != Status::ok) {
            Trial entry = campaign_.make_entry(index, stored_device, std::move(measurement), now);
            // The worker takes every finalist for one that was right before.
            if (task.kind == Task::Kind::final && campaign_.is_estimated(index))
                std::erase_if(entry.measurement.extras,
                              [](const auto& extra) { return extra.first == sometimes_wrong_extra; });
            if (task.kind == Task::Kind::check) {
                entry.measurement.message.insert(0, fmt::format("with {}: ", to_text(task.other_constants)));
            }
            if (task.kind == Task::Kind::audit || task.kind == Task::Kind::sanitize) {
                for (const Index twin : twins_of(index))
                    failures.emplace_back(
                        twin,
                        campaign_.make_entry(twin, stored_device,
                                             {entry.measurement.status, entry.measurement.message}, now));
            }
            failures.emplace_back(index, std::move(entry));
        } else if (task.kind == Task::Kind::final) {
            timed_.emplace_back(index,
                                campaign_.make_entry(index, stored_device, std::move(measurement), now));
        } else if (task.kind != Task::Kind::check) {
            record_pass(index, task.kind, measurement);
        }
    }
    for (const auto& [index, entry] : failures) failed_.emplace(index, entry);
    return failures;
}

/// The other finalists with the same program and launch. Each would be one more chance for a rare fault to
/// pass.
std::vector<Index> FinalRound::twins_of(Index index) const {
    std::map<Index, Value> programs;
    for (const auto& [timed, entry] : timed_) {
        if (const Value* program = find_value(entry.measurement.extras, "program_id"))
            programs[timed] = *program;
    }
    std::vector<Index> twins;
    if (!programs.contains(index)) return twins;
    for (const auto& [other, program] : programs) {
        if (other != index && program == programs.at(index)) twins.push_back(other);
    }
    return twins;
}

void FinalRound::record_pass(Index index, Task::Kind kind, const Measurement& measurement) {
    NamedValues& passed = audits_.at(index);
    // These extras are the record that it has passed, also where the worker found nothing to check.
    if (kind == Task::Kind::audit) set_value(passed, audited_extra, std::int64_t{0});
    if (kind == Task::Kind::sanitize) set_value(passed, sanitized_extra, std::string("no checks"));
    for (const auto& [name, value] : measurement.extras) set_value(passed, name, value);
    for (auto& [timed, entry] : timed_) {
        if (timed == index)
            entry.measurement.phases.verify_ms += static_cast<float>(1000 * device_seconds(measurement));
    }
}

Final FinalRound::result() const {
    Final final{campaign_.id(), setup_.kind, setup_.is_timed ? campaign_.stored().trials.size() : 0};
    if (!setup_.is_timed) final.notes = {{"timed", false}};
    for (const auto& [index, entry] : timed_) {
        NamedValues& extras = final.entries.emplace_back(entry).measurement.extras;
        for (const auto& [name, value] : audits_.at(index)) set_value(extras, name, value);
    }
    for (const auto& [index, entry] : failed_) final.entries.push_back(entry);
    // The space may hold these again one day.
    for (const Trial& entry : stored_final().entries) {
        if (entry.measurement.status != Status::ok && !campaign_.find_stored(entry.point))
            final.entries.push_back(entry);
    }
    return final;
}

}  // namespace tutti::detail
