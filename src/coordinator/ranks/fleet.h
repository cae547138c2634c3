#pragma once

#include <optional>
#include <vector>

#include "coordinator/plan.h"
#include "coordinator/ranks/binding.h"

namespace tutti {

using SeatId = std::uint32_t;

/// One device, as one rank drives it.
struct Seat {
    Rank rank = 0;
    std::uint32_t position = 0;  ///< In its rank's Assign.
    DeviceRecord record;
    std::size_t model = 0;
    bool is_retired = false;
    bool is_silent = false;
    std::optional<std::uint32_t> slow_in;  ///< The campaign that showed it to be slow or throttled.

    bool is_usable() const { return !is_retired && !is_silent; }
};

struct ModelGroup {
    DeviceModel model;
    std::string compiler;
    std::vector<SeatId> seats;
    std::size_t usable = 0;
};

/// The job's devices, by model, and whether their ranks still answer.
class Fleet {
public:
    /// Skips, with a warning, a device that cannot run the job. Throws if none is left, or if a stored
    /// campaign used another compiler.
    Fleet(const Plan& plan, const std::vector<Hello>& hellos, const Binding& binding, const Results& stored,
          double now);

    const std::vector<Seat>& seats() const { return seats_; }
    const Seat& seat(SeatId id) const { return seats_[id]; }
    const std::vector<SeatId>& seats_of(Rank rank) const { return ranks_.at(rank).seats; }
    const std::vector<ModelGroup>& models() const { return models_; }
    /// The devices whose toolchain is the same as this one's.
    std::size_t sharing_toolchain(SeatId id) const;

    void flag(SeatId id, std::string reason, std::optional<std::uint32_t> slow_in = {});
    void retire(SeatId id, const std::string& reason);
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
        std::vector<SeatId> seats;
    };
    void group_by_model(const Plan& plan, const Results& stored);
    void set_silent(Rank rank, bool is_silent);
    void count_usable();

    double timeout_;
    double last_check_;
    std::vector<Seat> seats_;
    std::vector<ModelGroup> models_;
    std::vector<RankState> ranks_;
    std::map<std::string, std::size_t> toolchain_users_;
};

bool same_model(const DeviceModel& a, const DeviceModel& b);
/// "NVIDIA H100 on node3 (rank 2)"
std::string describe(const Seat& seat);

}  // namespace tutti
