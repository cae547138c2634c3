#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "coordinator/plan.h"
#include "coordinator/ranks/binding.h"
#include "store/store.h"

namespace tutti::detail {

/// A position in Fleet::devices. It holds for one run, while a device's stored id holds for all.
using DeviceIndex = std::uint32_t;

/// One device, as one rank drives it.
struct FleetDevice {
    Rank rank = 0;
    std::uint32_t position = 0;  ///< In its rank's Assign: messages name it by this.
    DeviceRecord record;
    std::size_t model = 0;                 ///< In Fleet::models.
    bool is_retired = false;               ///< For the rest of this run.
    bool is_silent = false;                ///< Until its rank is heard again.
    std::optional<std::uint32_t> slow_in;  ///< The campaign that showed it to be slow or throttled.

    std::uint32_t stored_id() const { return record.id; }
    bool is_usable() const { return !is_retired && !is_silent; }
};

/// The devices that can stand in for each other.
struct ModelGroup {
    DeviceModel model;
    std::string compiler;
    std::vector<DeviceIndex> devices;
    std::size_t usable = 0;
};

/// The job's devices, by model, and whether their ranks still answer.
class Fleet {
public:
    /// Skips, with a warning, a device that cannot run the job. Throws if none is left, or if a stored
    /// campaign used another compiler. It stores nothing.
    Fleet(const Plan& plan, const std::vector<Hello>& hellos, const Binding& binding, Store& store,
          double now);

    /// Stores every device. Later changes to their flags are stored as they happen.
    void store_records();

    const std::vector<FleetDevice>& devices() const { return devices_; }
    const FleetDevice& device(DeviceIndex index) const { return devices_[index]; }
    const std::vector<DeviceIndex>& devices_of(Rank rank) const { return ranks_.at(rank).devices; }
    const std::vector<ModelGroup>& models() const { return models_; }
    /// How many usable devices have the same toolchain as this one.
    std::size_t sharing_toolchain(DeviceIndex index) const;

    void flag_as_slow(DeviceIndex index, std::string reason, std::uint32_t campaign);
    void clear_flag(DeviceIndex index);
    void retire(DeviceIndex index, const std::string& reason);
    /// True if the rank had been given up as silent.
    bool hear(Rank rank, double now);
    /// The ranks that have now been silent for too long.
    std::vector<Rank> find_silent(double now);
    /// Whether there is no more hope that a device of this model will work.
    bool is_lost(std::size_t model, double now) const;

private:
    struct RankState {
        double last_heard = 0;
        bool is_silent = false;
        std::vector<DeviceIndex> devices;
    };
    void add_devices(const Binding& binding);
    void group_by_model(const Plan& plan);
    std::optional<std::string> add_to_group(DeviceIndex index);
    void refuse_changed_compilers() const;
    void set_flag(DeviceIndex index, std::string flag, std::optional<std::uint32_t> slow_in);
    void set_silent(Rank rank, bool is_silent);
    void count_usable();

    Store& store_;
    double timeout_;
    double last_check_;
    std::vector<FleetDevice> devices_;
    std::vector<ModelGroup> models_;
    std::vector<RankState> ranks_;
    std::map<std::string, std::size_t> toolchain_users_;
};

bool same_model(const DeviceModel& a, const DeviceModel& b);
/// "NVIDIA H100 on node3 (rank 2)"
std::string describe(const FleetDevice& device);

}  // namespace tutti::detail
