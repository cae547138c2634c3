#include "coordinator/scheduling/lease_depth.h"

#include <algorithm>
#include <cmath>

namespace tutti::detail {
namespace {

constexpr double far_ahead_per_slot = 32;
constexpr double far_ahead_in_all = 1024;

/// How many compilers one device keeps busy; unknown, and so without limit, for the first few trials.
double compilers_needed(const CampaignRun::Pace& pace) {
    return pace.trials < 8 || pace.device_seconds <= 0 ? never : pace.compile_seconds / pace.device_seconds;
}

}  // namespace

double LeaseDepth::slots_per_device(DeviceIndex device) const {
    const double slots = broker_.slots_for(fleet_.device(device).record.info.toolchain);
    return std::max(slots, 1.0) / static_cast<double>(fleet_.sharing_toolchain(device));
}

std::size_t LeaseDepth::trials_for(DeviceIndex device, const CampaignRun& campaign) const {
    if (plan_.trials_per_device > 0) return plan_.trials_per_device;
    const double slots = slots_per_device(device);
    if (campaign.search().learns()) {
        // Two more than are compiling: one runs, and one is ready to.
        const double compiling = std::ceil(std::min(slots, 2 * compilers_needed(campaign.pace())));
        return static_cast<std::size_t>(compiling) + 2;
    }
    if (plan_.job.search.may_end_early()) return static_cast<std::size_t>(2 * slots + 4);
    // All will be tried anyway, and the more the broker knows of, the sooner it can start the slow compiles.
    const double share = far_ahead_in_all / static_cast<double>(fleet_.sharing_toolchain(device));
    return static_cast<std::size_t>(std::max(4 * slots + 12, std::min(far_ahead_per_slot * slots, share)));
}

bool LeaseDepth::should_compile_slowest_first(const CampaignRun& campaign) const {
    if (campaign.search().can_propose() || plan_.job.search.may_end_early()) return false;
    for (const DeviceIndex device : fleet_.models()[campaign.model()].devices) {
        if (!fleet_.device(device).is_usable()) continue;
        // Devices that are the bottleneck need quick compiles early.
        return compilers_needed(campaign.pace()) > slots_per_device(device) / 2;
    }
    return false;
}

}  // namespace tutti::detail
