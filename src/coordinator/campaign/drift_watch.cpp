#include "coordinator/campaign/drift_watch.h"

#include <fmt/core.h>

namespace tutti {
namespace {

constexpr double slow_gpu_ratio = 1.08;
constexpr double slow_cpu_ratio = 1.18;

}  // namespace

void record_drift(RunState& run, CampaignRun& campaign, SeatId seat, const Measurement& measurement) {
    const Seat& device = run.fleet.seat(seat);
    const std::uint32_t id = device.record.id;
    if (measurement.status != Status::ok || !(measurement.time_ms > 0)) {
        return campaign.drift.skip(id, run.now + run.plan.job.measure.drift_interval);
    }
    campaign.drift.add(id, run.now, measurement.time_ms, measurement.phases.benchmark_ms / 1000.0);
    const double ratio = campaign.drift.ratio(id);
    run.store.append(DriftSample{campaign.id(), id, run.now, measurement.time_ms, ratio});

    const bool is_throttled = measurement.telemetry.throttled && ratio > 1;
    const bool is_slow = ratio > (device.record.info.is_gpu ? slow_gpu_ratio : slow_cpu_ratio);
    if ((is_slow || is_throttled) && campaign.drift.is_settled(id) && !device.slow_in) {
        const std::string reason = fmt::format("{}: {:.0f}% slower than usual for its model",
                                               is_throttled ? "throttled" : "slow", 100 * (ratio - 1));
        run.plan.warn(fmt::format("{} is {}; its times are corrected", describe(device), reason));
        run.fleet.flag(seat, reason, campaign.id());
        run.store.append(device.record);
    } else if (ratio <= 1 && !device.record.flag.empty() && !device.is_retired &&
               device.slow_in.value_or(campaign.id()) == campaign.id()) {
        run.fleet.flag(seat, "");
        run.store.append(device.record);
    }
}

}  // namespace tutti
