#include "coordinator/scheduling/lease_depth.h"

#include <algorithm>
#include <cmath>

namespace tutti {
namespace {

constexpr double far_ahead_per_slot = 32;
constexpr double far_ahead_in_all = 1024;

double slots_per_device(const RunState& run, SeatId seat) {
    const double slots = run.broker.slots_for(run.fleet.seat(seat).record.info.toolchain);
    return std::max(slots, 1.0) / static_cast<double>(run.fleet.sharing_toolchain(seat));
}

/// How many compilers one device keeps busy; unknown, and so without limit, for the first few trials.
double compilers_needed(const CampaignRun::Pace& pace) {
    return pace.trials < 8 || pace.device_seconds <= 0 ? never : pace.compile_seconds / pace.device_seconds;
}

/// Such a search may end before it reaches what was leased.
bool may_end_early(const SearchSettings& settings) { return settings.time_limit || settings.stagnation; }

}  // namespace

std::size_t lease_depth(const RunState& run, const CampaignRun& campaign, SeatId seat) {
    if (run.plan.trials_per_device > 0) return run.plan.trials_per_device;
    const double slots = slots_per_device(run, seat);
    // Two more than are compiling: one runs, and one is ready to.
    double depth = std::ceil(std::min(slots, 2 * compilers_needed(campaign.pace))) + 2;
    if (!campaign.search.learns()) {
        const double share = far_ahead_in_all / static_cast<double>(run.fleet.sharing_toolchain(seat));
        depth = may_end_early(run.plan.job.search)
                    ? 2 * slots + 4
                    : std::max(4 * slots + 12, std::min(far_ahead_per_slot * slots, share));
    }
    return static_cast<std::size_t>(depth);
}

bool should_compile_slowest_first(const RunState& run, const CampaignRun& campaign) {
    if (campaign.search.can_propose() || may_end_early(run.plan.job.search)) return false;
    const auto& seats = run.fleet.models()[campaign.model].seats;
    const auto seat = std::ranges::find_if(seats, [&](SeatId id) { return run.fleet.seat(id).is_usable(); });
    // Devices that are the bottleneck need quick compiles early.
    return seat != seats.end() && compilers_needed(campaign.pace) > slots_per_device(run, *seat) / 2;
}

}  // namespace tutti
