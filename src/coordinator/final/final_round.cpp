#include "coordinator/final/final_round.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace tutti::detail {

FinalRound::FinalRound(const Job& job, const CampaignRun& campaign, Finalists finalists, std::size_t count)
    : job_(job), campaign_(campaign), ranked_(std::move(finalists.ranked)), count_(count) {
    admit_next_leaders();
    for (const Index index : finalists.others) admit(index);
    plan_next_step();
}

void FinalRound::admit(Index index) {
    if (failed_.contains(index) || std::ranges::find(admitted_, index) != admitted_.end()) return;
    admitted_.push_back(index);
    needs_timing_ = true;
    for (NamedValues& constants : extra_problems(job_, campaign_, index)) {
        add_task({.kind = Task::Kind::check,
                  .points = {campaign_.point(index)},
                  .other_constants = std::move(constants)},
                 index);
    }
}

void FinalRound::admit_next_leaders() {
    const std::size_t end = std::min(leaders_admitted_ + count_, ranked_.size());
    while (leaders_admitted_ < end) admit(ranked_[leaders_admitted_++]);
}

bool FinalRound::has_leader_left() const {
    for (std::size_t k = 0; k < leaders_admitted_; ++k) {
        if (!failed_.contains(ranked_[k])) return true;
    }
    return false;
}

void FinalRound::add_task(Task task, Index index) {
    unleased_.push_back({std::move(task), index});
    ++unanswered_;
}

/// A step is either checks or one timing, and the next begins only when all of it is answered.
void FinalRound::plan_next_step() {
    if (unanswered_ > 0) return;
    std::erase_if(admitted_, [&](Index index) { return failed_.contains(index); });
    while (!has_leader_left() && leaders_admitted_ < ranked_.size()) admit_next_leaders();
    const bool has_new_checks = unanswered_ > 0;
    if (has_new_checks || !needs_timing_ || admitted_.empty()) return;
    Task task{.kind = Task::Kind::final};
    for (const Index index : admitted_) task.points.push_back(campaign_.point(index));
    add_task(std::move(task), 0);
}

std::vector<LeasedTask> FinalRound::take_tasks() {
    // Each change of size costs the device an upload.
    std::ranges::stable_sort(unleased_, {},
                             [](const LeasedTask& leased) { return leased.task.other_constants; });
    return std::exchange(unleased_, {});
}

void FinalRound::give_back(LeasedTask task) { unleased_.push_back(std::move(task)); }

void FinalRound::record(const LeasedTask& leased, std::uint32_t stored_device,
                        std::vector<Measurement> measurements, double now) {
    if (leased.task.kind == Task::Kind::check) {
        record_check(leased, stored_device, std::move(measurements.front()), now);
    } else {
        record_timing(stored_device, std::move(measurements), now);
    }
    --unanswered_;
    plan_next_step();
}

void FinalRound::record_check(const LeasedTask& leased, std::uint32_t stored_device, Measurement measurement,
                              double now) {
    if (measurement.status == Status::ok) return;
    measurement.message =
        fmt::format("with {}: {}", to_text(leased.task.other_constants), measurement.message);
    failed_.emplace(leased.index, make_entry(leased.index, stored_device, std::move(measurement), now));
}

void FinalRound::record_timing(std::uint32_t stored_device, std::vector<Measurement> measurements,
                               double now) {
    timed_.clear();
    needs_timing_ = false;
    for (std::size_t k = 0; k < measurements.size(); ++k) {
        const Index index = admitted_.at(k);
        Trial entry = make_entry(index, stored_device, std::move(measurements[k]), now);
        if (entry.measurement.status == Status::ok) {
            timed_.push_back(std::move(entry));
        } else {
            failed_.emplace(index, std::move(entry));
        }
    }
}

Trial FinalRound::make_entry(Index index, std::uint32_t stored_device, Measurement measurement,
                             double now) const {
    Trial entry = campaign_.make_trial(index, stored_device, std::move(measurement), now);
    entry.drift = 1;  // Entries are compared with each other, and share their device's pace.
    return entry;
}

std::vector<Trial> FinalRound::entries() const {
    std::vector<Trial> entries = timed_;
    for (const auto& [index, entry] : failed_) entries.push_back(entry);
    return entries;
}

}  // namespace tutti::detail
