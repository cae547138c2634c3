#include "coordinator/ranks/fleet.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "coordinator/plan_rules.h"
#include "job/problem.h"

namespace tutti::detail {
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

void warn_of_new_driver(const Results& stored, const DeviceInfo& device) {
    std::string known;
    for (const DeviceRecord& record : stored.devices) {
        if (!same_model(record.info.model, device.model)) continue;
        if (record.info.driver == device.driver) return;
        known = record.info.driver;
    }
    if (known.empty()) return;
    warn(fmt::format("stored results of {} were measured with driver {}, and new ones will be with {}",
                     device.model.name, known, device.driver));
}

}  // namespace

bool same_model(const DeviceModel& a, const DeviceModel& b) {
    return a.backend == b.backend && a.name == b.name;
}

std::string describe(const FleetDevice& device) {
    const DeviceInfo& info = device.record.info;
    return fmt::format("{} on {} (rank {})", info.model.name, info.host, device.rank);
}

Fleet::Fleet(const Plan& plan, const std::vector<Hello>& hellos, const Binding& binding, Store& store,
             double now)
    : store_(store),
      timeout_(plan.job.measure.lease_timeout),
      last_check_(now),
      ranks_(hellos.size(), RankState{now}) {
    add_devices(binding);
    if (devices_.empty()) throw std::runtime_error(no_device_message(hellos));
    group_by_model(plan);
    count_usable();
}

/// A device that an earlier run used with the same driver keeps its id and its flag.
void Fleet::add_devices(const Binding& binding) {
    const std::vector<DeviceRecord>& stored = store_.results().devices;
    auto next_id = static_cast<std::uint32_t>(stored.size());
    for (Rank rank = 0; rank < std::ssize(ranks_); ++rank) {
        std::vector<DeviceIndex>& own = ranks_[rank].devices;
        for (DeviceInfo info : binding.ranks[rank].devices) {
            info.rank = rank;
            const auto known = std::ranges::find_if(stored, [&](const DeviceRecord& record) {
                return same_device(record.info, info) && record.info.driver == info.driver;
            });
            DeviceRecord record = known != stored.end() ? *known : DeviceRecord{next_id++};
            record.info = std::move(info);
            devices_.push_back({rank, static_cast<std::uint32_t>(own.size()), std::move(record)});
            own.push_back(devices_.size() - 1);
        }
    }
}

void Fleet::group_by_model(const Plan& plan) {
    std::set<std::string> skips;
    for (DeviceIndex index = 0; index < devices_.size(); ++index) {
        FleetDevice& device = devices_[index];
        const DeviceModel& model = device.record.info.model;
        std::optional<std::string> obstacle;
        if (checks_device_support(plan)) obstacle = unsupported_reason(plan.job, model);
        if (!obstacle) obstacle = add_to_group(index);
        if (!obstacle) continue;
        device.is_retired = true;
        device.record.flag = "skipped: " + *obstacle;
        skips.insert(fmt::format("{} is skipped: {}", model.name, *obstacle));
    }
    refuse_changed_compilers();
    if (models_.empty()) throw std::runtime_error("no device can run this job: " + *skips.begin());
    for (const std::string& text : skips) warn(text);
}

/// Says why not, if the device cannot join the others of its model.
std::optional<std::string> Fleet::add_to_group(DeviceIndex index) {
    const Results& stored = store_.results();
    const DeviceInfo& info = devices_[index].record.info;
    auto group = std::ranges::find_if(
        models_, [&](const ModelGroup& known) { return same_model(known.model, info.model); });
    if (group == models_.end()) {
        models_.push_back({info.model, stored_compiler(stored, info.model).value_or(info.compiler)});
        group = models_.end() - 1;
        warn_of_new_driver(stored, info);
    }
    devices_[index].model = group - models_.begin();
    if (info.compiler != group->compiler) {
        return fmt::format("the compiler on {} is {}, and other results are from {}", info.host,
                           info.compiler, group->compiler);
    }
    group->devices.push_back(index);
    return std::nullopt;
}

/// A group is empty only if none of its devices has the compiler of the stored results.
void Fleet::refuse_changed_compilers() const {
    for (const ModelGroup& group : models_) {
        if (!group.devices.empty()) continue;
        const auto skipped = std::ranges::find_if(devices_, [&](const FleetDevice& other) {
            return same_model(other.record.info.model, group.model);
        });
        throw InputError(fmt::format(
            "the compiler for {} has changed from {} to {} since the stored results were measured; use "
            "--overwrite or another output",
            group.model.name, group.compiler, skipped->record.info.compiler));
    }
}

void Fleet::store_records() {
    for (const FleetDevice& device : devices_) store_.append(device.record);
}

void Fleet::count_usable() {
    toolchain_users_.clear();
    for (ModelGroup& group : models_) {
        group.usable = 0;
        for (const DeviceIndex index : group.devices) {
            if (!devices_[index].is_usable()) continue;
            ++group.usable;
            ++toolchain_users_[devices_[index].record.info.toolchain];
        }
    }
}

std::size_t Fleet::sharing_toolchain(DeviceIndex index) const {
    return toolchain_users_.at(devices_[index].record.info.toolchain);
}

void Fleet::set_flag(DeviceIndex index, std::string flag, std::optional<std::uint32_t> slow_in) {
    devices_[index].record.flag = std::move(flag);
    devices_[index].slow_in = slow_in;
    store_.append(devices_[index].record);
}

void Fleet::flag_as_slow(DeviceIndex index, std::string reason, std::uint32_t campaign) {
    set_flag(index, std::move(reason), campaign);
}

void Fleet::clear_flag(DeviceIndex index) { set_flag(index, "", std::nullopt); }

void Fleet::retire(DeviceIndex index, const std::string& reason) {
    devices_[index].is_retired = true;
    count_usable();
    set_flag(index, "retired: " + reason, std::nullopt);
}

void Fleet::set_silent(Rank rank, bool is_silent) {
    ranks_[rank].is_silent = is_silent;
    for (const DeviceIndex index : ranks_[rank].devices) devices_[index].is_silent = is_silent;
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
    if (models_[model].usable > 0) return false;
    for (const DeviceIndex index : models_[model].devices) {
        const double silence = now - ranks_[devices_[index].rank].last_heard;
        if (!devices_[index].is_retired && silence <= timeouts_until_lost * timeout_) return false;
    }
    return true;
}

}  // namespace tutti::detail
