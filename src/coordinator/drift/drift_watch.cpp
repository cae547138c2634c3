#include "coordinator/drift/drift_watch.h"

#include <fmt/core.h>

namespace tutti::detail {
namespace {

constexpr double slow_gpu_ratio = 1.08;
constexpr double slow_cpu_ratio = 1.18;

/// A device may be slow for one kernel only, so no other campaign clears the flag that one has set. A flag
/// from an earlier run is cleared by any.
bool may_clear_flag(const FleetDevice& device, const CampaignRun& campaign) {
    if (device.record.flag.empty() || device.is_retired) return false;
    return !device.slow_in || *device.slow_in == campaign.id();
}

}  // namespace

void record_drift(Fleet& fleet, CampaignRun& campaign, DeviceIndex device, const Measurement& measurement,
                  double now) {
    const FleetDevice& timed = fleet.device(device);
    if (!campaign.add_drift_sample(timed.stored_id(), measurement, now)) return;

    const double ratio = campaign.drift().ratio(timed.stored_id());
    const bool is_throttled = measurement.telemetry.throttled && ratio > 1;
    const bool is_slow = ratio > (timed.record.info.is_gpu ? slow_gpu_ratio : slow_cpu_ratio);
    if ((is_slow || is_throttled) && campaign.drift().is_settled(timed.stored_id()) && !timed.slow_in) {
        const std::string reason = fmt::format("{}: {:.0f}% slower than usual for its model",
                                               is_throttled ? "throttled" : "slow", 100 * (ratio - 1));
        warn(fmt::format("{} is {}; its times are corrected", describe(timed), reason));
        fleet.flag_as_slow(device, reason, campaign.id());
    } else if (ratio <= 1 && may_clear_flag(timed, campaign)) {
        fleet.clear_flag(device);
    }
}

}  // namespace tutti::detail
