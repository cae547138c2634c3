#include "coordinator/ranks/fleet.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "job/problem.h"

namespace tutti {
namespace {

/// A silent rank may come back for this many lease timeouts.
constexpr double timeouts_until_lost = 3;

/// Ranks that share a CPU may have different cores, so each counts as a device.
bool same_device(const DeviceInfo& a, const DeviceInfo& b) {
    return a.uuid == b.uuid && same_model(a.model, b.model) && (a.is_gpu || a.rank == b.rank);
}

/// The compiler of the model's stored results, if it has any.
std::optional<std::string> stored_compiler(const Results& stored, const DeviceModel& model) {
    for (const Campaign& campaign : stored.campaigns) {
        if (same_model(campaign.info.model, model) && !campaign.trials.empty()) return campaign.info.compiler;
    }
    return std::nullopt;
}

void warn_of_new_driver(const Plan& plan, const Results& stored, const DeviceInfo& device) {
    std::string known;
    for (const DeviceRecord& record : stored.devices) {
        if (!same_model(record.info.model, device.model)) continue;
        if (record.info.driver == device.driver) return;
        known = record.info.driver;
    }
    if (known.empty()) return;
    plan.warn(fmt::format("stored results of {} were measured with driver {}, and new ones will be with {}",
                          device.model.name, known, device.driver));
}

}  // namespace

bool same_model(const DeviceModel& a, const DeviceModel& b) {
    return a.backend == b.backend && a.name == b.name;
}

std::string describe(const Seat& seat) {
    return fmt::format("{} on {} (rank {})", seat.record.info.model.name, seat.record.info.host, seat.rank);
}

Fleet::Fleet(const Plan& plan, const std::vector<Hello>& hellos, const Binding& binding,
             const Results& stored, double now)
    : timeout_(plan.job.measure.lease_timeout), last_check_(now), ranks_(hellos.size(), RankState{now}) {
    auto next_id = static_cast<std::uint32_t>(stored.devices.size());
    for (Rank rank = 0; rank < std::ssize(hellos); ++rank) {
        for (DeviceInfo info : binding.ranks[rank].devices) {
            info.rank = rank;
            const auto known = std::ranges::find_if(stored.devices, [&](const DeviceRecord& record) {
                return same_device(record.info, info) && record.info.driver == info.driver;
            });
            const bool is_known = known != stored.devices.end();
            std::vector<SeatId>& own = ranks_[rank].seats;
            own.push_back(seats_.size());
            seats_.push_back(
                {rank,
                 static_cast<std::uint32_t>(own.size() - 1),
                 {is_known ? known->id : next_id++, std::move(info), is_known ? known->flag : ""}});
        }
    }
    if (seats_.empty()) throw std::runtime_error(no_device_message(hellos));
    group_by_model(plan, stored);
    count_usable();
}

void Fleet::group_by_model(const Plan& plan, const Results& stored) {
    std::set<std::string> skips;
    const auto skip = [&](Seat& seat, const std::string& reason) {
        seat.is_retired = true;
        seat.record.flag = "skipped: " + reason;
        skips.insert(fmt::format("{} is skipped: {}", seat.record.info.model.name, reason));
    };
    for (SeatId id = 0; id < seats_.size(); ++id) {
        Seat& seat = seats_[id];
        const DeviceInfo& info = seat.record.info;
        if (const auto reason = plan.is_replay ? std::nullopt : unsupported_reason(plan.job, info.model)) {
            skip(seat, *reason);
            continue;
        }
        auto group = std::ranges::find_if(
            models_, [&](const ModelGroup& known) { return same_model(known.model, info.model); });
        if (group == models_.end()) {
            models_.push_back({info.model, stored_compiler(stored, info.model).value_or(info.compiler)});
            group = models_.end() - 1;
            warn_of_new_driver(plan, stored, info);
        }
        seat.model = group - models_.begin();
        if (info.compiler == group->compiler) {
            group->seats.push_back(id);
        } else {
            skip(seat, fmt::format("the compiler on {} is {}, and other results are from {}", info.host,
                                   info.compiler, group->compiler));
        }
    }
    for (const ModelGroup& group : models_) {
        if (!group.seats.empty()) continue;
        const auto seat = std::ranges::find_if(
            seats_, [&](const Seat& other) { return same_model(other.record.info.model, group.model); });
        throw InputError(fmt::format(
            "the compiler for {} has changed from {} to {} since the stored results were measured; use "
            "--overwrite or another output",
            group.model.name, group.compiler, seat->record.info.compiler));
    }
    if (models_.empty()) throw std::runtime_error("no device can run this job: " + *skips.begin());
    for (const std::string& text : skips) plan.warn(text);
}

void Fleet::count_usable() {
    toolchain_users_.clear();
    for (ModelGroup& group : models_) {
        group.usable = 0;
        for (const SeatId id : group.seats) {
            if (!seats_[id].is_usable()) continue;
            ++group.usable;
            ++toolchain_users_[seats_[id].record.info.toolchain];
        }
    }
}

std::size_t Fleet::sharing_toolchain(SeatId id) const {
    return toolchain_users_.at(seats_[id].record.info.toolchain);
}

void Fleet::flag(SeatId id, std::string reason, std::optional<std::uint32_t> slow_in) {
    seats_[id].record.flag = std::move(reason);
    seats_[id].slow_in = slow_in;
}

void Fleet::retire(SeatId id, const std::string& reason) {
    seats_[id].is_retired = true;
    flag(id, "retired: " + reason);
    count_usable();
}

void Fleet::set_silent(Rank rank, bool is_silent) {
    ranks_[rank].is_silent = is_silent;
    for (const SeatId id : ranks_[rank].seats) seats_[id].is_silent = is_silent;
    count_usable();
}

bool Fleet::hear(Rank rank, double now) {
    ranks_.at(rank).last_heard = now;
    if (!ranks_[rank].is_silent) return false;
    set_silent(rank, false);
    return true;
}

std::vector<Rank> Fleet::find_silent(double now) {
    const double gap = now - last_check_;
    if (gap < timeout_ / 16) return {};
    last_check_ = now;
    std::vector<Rank> silent;
    for (Rank rank = 0; rank < std::ssize(ranks_); ++rank) {
        RankState& state = ranks_[rank];
        // While this process was suspended or busy, it could hear no one.
        if (gap > timeout_ / 2) state.last_heard = std::min(now, state.last_heard + gap - timeout_ / 4);
        if (state.is_silent || now - state.last_heard <= timeout_) continue;
        set_silent(rank, true);
        silent.push_back(rank);
    }
    return silent;
}

bool Fleet::is_lost(std::size_t model, double now) const {
    return models_[model].usable == 0 && std::ranges::all_of(models_[model].seats, [&](SeatId id) {
               return seats_[id].is_retired ||
                      now - ranks_[seats_[id].rank].last_heard > timeouts_until_lost * timeout_;
           });
}

}  // namespace tutti
