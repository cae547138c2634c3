#include "coordinator/final/final_round.h"

#include <fmt/core.h>

#include <algorithm>
#include <span>

namespace tutti {

FinalRound::FinalRound(CampaignRun& campaign, Finalists finalists, std::size_t count, bool checks_extra_sizes)
    : campaign_(campaign),
      ranked_(std::move(finalists.ranked)),
      count_(count),
      checks_extra_sizes_(checks_extra_sizes) {
    admit_leaders();
    for (const Index index : finalists.others) admit(index);
    plan_next_step();
}

void FinalRound::admit(Index index) {
    if (failed_.contains(index) || std::ranges::find(field_, index) != field_.end()) return;
    field_.push_back(index);
    is_field_timed_ = false;
    if (!checks_extra_sizes_) return;
    for (NamedValues& constants : extra_problems(campaign_, index)) {
        add_task({.kind = Task::Kind::check,
                  .points = {campaign_.problem.space.point(index)},
                  .other_constants = std::move(constants)},
                 index);
    }
}

void FinalRound::admit_leaders() {
    const std::size_t end = std::min(leaders_admitted_ + count_, ranked_.size());
    while (leaders_admitted_ < end) admit(ranked_[leaders_admitted_++]);
}

void FinalRound::add_task(Task task, Index index) {
    unleased_.push_back({std::move(task), index});
    ++unanswered_;
}

void FinalRound::plan_next_step() {
    while (unanswered_ == 0) {
        std::erase_if(field_, [&](Index index) { return failed_.contains(index); });
        const auto leaders = std::span(ranked_).first(leaders_admitted_);
        const bool has_leader =
            std::ranges::any_of(leaders, [&](Index index) { return !failed_.contains(index); });
        if (has_leader || leaders_admitted_ == ranked_.size()) break;
        admit_leaders();
    }
    if (unanswered_ > 0 || is_field_timed_ || field_.empty()) return;
    Task task{.kind = Task::Kind::final};
    for (const Index index : field_) task.points.push_back(campaign_.problem.space.point(index));
    add_task(std::move(task), 0);
}

std::vector<Leases::Held> FinalRound::take_tasks() {
    // Each change of size costs the device an upload.
    std::ranges::stable_sort(unleased_, {},
                             [](const Leases::Held& held) { return held.task.other_constants; });
    return std::exchange(unleased_, {});
}

void FinalRound::give_back(Leases::Held task) { unleased_.push_back(std::move(task)); }

void FinalRound::record(const Leases::Held& task, std::uint32_t device, std::vector<Measurement> measurements,
                        double now) {
    const bool is_check = task.task.kind == Task::Kind::check;
    if (!is_check) timed_.clear();
    is_field_timed_ = !is_check;
    for (std::size_t k = 0; k < measurements.size(); ++k) {
        const Index index = is_check ? task.index : field_.at(k);
        Measurement& measurement = measurements[k];
        const bool has_failed = measurement.status != Status::ok;
        if (has_failed && is_check) {
            measurement.message =
                fmt::format("with {}: {}", to_text(task.task.other_constants), measurement.message);
        }
        Trial entry = campaign_.make_trial(index, device, std::move(measurement), now);
        entry.drift = 1;  // Entries are compared with each other, and share their device's pace.
        if (has_failed) {
            failed_.emplace(index, std::move(entry));
        } else if (!is_check) {
            timed_.push_back(std::move(entry));
        }
    }
    --unanswered_;
    plan_next_step();
}

std::vector<Trial> FinalRound::entries() const {
    std::vector<Trial> entries = timed_;
    for (const auto& [index, entry] : failed_) entries.push_back(entry);
    return entries;
}

}  // namespace tutti
