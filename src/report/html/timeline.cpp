#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "report/analysis/time_use.h"
#include "report/html/charts.h"
#include "report/html/plot.h"

namespace tutti::detail {
namespace {

constexpr double lane_left = 330;
constexpr double lane_right = 1150;
constexpr int busy_levels = 4;

/// One device's work in equal slices of the job's time.
struct Lane {
    explicit Lane(std::size_t slices) : busy(slices), failed(slices), final(slices) {}

    /// Spreads `work_s` over the slices before the trial's result.
    void add(const Trial& trial, double work_s, double slice_s, bool in_final) {
        const double end =
            std::fmin(std::fmax(trial.finished_s / slice_s, 0), static_cast<double>(busy.size()));
        const double start = std::clamp(end - work_s / slice_s, 0.0, end);
        const std::size_t last = std::min(busy.size() - 1, static_cast<std::size_t>(end));
        for (std::size_t k = std::min(last, static_cast<std::size_t>(start)); k <= last; ++k) {
            busy[k] += std::max(1e-9, std::min(end, k + 1.0) - std::max(start, k + 0.0));
            final[k] = final[k] || in_final;
        }
        failed[last] = failed[last] || trial.measurement.status != Status::ok;
    }

    std::vector<double> busy;
    std::vector<bool> failed;
    std::vector<bool> final;
};

std::vector<Lane> lanes_of(const Results& results, std::size_t slices, double end_s) {
    std::vector<Lane> lanes(results.devices.size(), Lane(slices));
    const double slice_s = end_s / slices;
    for (const Campaign& campaign : results.campaigns) {
        for (const Trial& trial : campaign.trials)
            lanes.at(trial.device).add(trial, device_seconds(trial), slice_s, false);
        for (const Final* final : {&campaign.leaders, &campaign.portability}) {
            // Its entries are interleaved and all end together.
            double work_s = 0;
            for (const Trial& entry : final->entries) work_s += device_seconds(entry);
            for (const Trial& entry : final->entries)
                lanes.at(entry.device).add(entry, work_s, slice_s, true);
        }
    }
    return lanes;
}

/// Strokes in units of slices and lanes, one path for each colour, so that a thousand devices stay small.
Html lane_strokes(const std::vector<Lane>& lanes) {
    std::array<std::string, busy_levels + 2> paths;
    for (std::size_t row = 0; row < lanes.size(); ++row) {
        const Lane& lane = lanes[row];
        for (std::size_t k = 0; k < lane.busy.size(); ++k) {
            const int level =
                lane.final[k] ? busy_levels : static_cast<int>(std::min(lane.busy[k], 0.99) * busy_levels);
            if (lane.busy[k] > 0) paths.at(level) += fmt::format("M{} {}h1", k, row);
            if (lane.failed[k]) paths.back() += fmt::format("M{} {}.4h1", k, row);
        }
    }
    Html strokes;
    for (std::size_t k = 0; k < paths.size(); ++k)
        strokes += markup("<path class='lane l{}' d='{}'/>", {std::to_string(k), paths.at(k)});
    return strokes;
}

}  // namespace

Html timeline_card(const Results& results) {
    const double end_s = clock_end(results);
    const std::size_t count = results.devices.size();
    if (count == 0 || !(end_s > 0)) return {};
    const std::size_t slices = std::clamp<std::size_t>(24'000 / count, 4, 200);
    const double pitch = count <= 16 ? 26 : count <= 128 ? 14 : std::max(0.5, std::floor(1800.0 / count));
    const double bottom = pitch * static_cast<double>(count);
    const Axis axis("seconds of tuning", 0, end_s);
    const auto x = [&](double seconds) {
        return lane_left + (lane_right - lane_left) * axis.fraction(seconds);
    };

    Html shapes = svg_box(lane_left, 0, lane_right - lane_left, bottom, "track", "idle");
    shapes += markup("<g transform='matrix({} 0 0 {} {} {})'>{}</g>",
                     {number_text((lane_right - lane_left) / slices), pitch, lane_left, pitch / 2,
                      lane_strokes(lanes_of(results, slices, end_s))});
    for (std::size_t k = 0; k < count; k += static_cast<std::size_t>(std::ceil(14 / pitch))) {
        const DeviceRecord& device = results.devices[k];
        shapes += svg_text(lane_left - 9, (k + 0.5) * pitch + 4, device.flag.empty() ? "end" : "end alert",
                           shortened(device.info.model.name, 22) + ", " + shortened(device_text(device), 26));
    }
    for (const double tick : axis.ticks()) {
        shapes += svg_line(x(tick), bottom, x(tick), bottom + 4, "axis");
        shapes += svg_text(x(tick), bottom + 17, "middle", number_text(tick));
    }
    for (std::size_t k = 1; k < results.runs.size(); ++k) {
        shapes += svg_line(x(results.runs[k].started_s), 0, x(results.runs[k].started_s), bottom, "restart");
    }
    shapes += svg_text((lane_left + lane_right) / 2, bottom + 34, "middle", axis.title());
    return card("Device timelines",
                "Stronger blue is busier, green is a final, red marks failures, and a dashed line a restart.",
                markup("<div class='scroll whole broad'>{}</div>",
                       {svg_of(lane_right + 20, bottom + 40, "What each device did over time", shapes)}),
                true);
}

}  // namespace tutti::detail
