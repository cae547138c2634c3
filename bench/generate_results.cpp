// Writes made-up results of any size, for timing the commands that read them.
//   bench_generate_results OUT.h5 ROWS [MODELS [PROBLEMS [DEVICES_PER_MODEL]]]
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <random>

#include "core/statistics.h"
#include "report/analysis/ranking.h"
#include "store/store.h"

namespace {

using namespace tutti::detail;

constexpr std::size_t parameter_count = 10;
constexpr std::uint32_t value_count = 6;
constexpr std::uint64_t space_size = 60'466'176;  // 6 to the 10th.

CampaignRecord campaign_record(std::uint32_t id, const DeviceModel& model, std::int64_t width,
                               std::uint64_t rows) {
    CampaignRecord info{.id = id,
                        .model = model,
                        .constants = {{"width", width}},
                        .listed_constants = {"width"},
                        .problem_size = {width}};
    for (std::size_t k = 0; k < parameter_count; ++k) {
        Parameter& parameter = info.parameters.emplace_back(Parameter{fmt::format("parameter_{}", k), {}});
        for (std::uint32_t level = 0; level < value_count; ++level)
            parameter.values.emplace_back(std::int64_t{1} << level);
    }
    info.metrics = {"gb_per_s", "gflop_per_s"};
    info.objectives = {{"time_ms"}, {"energy_j"}};
    info.space_size = space_size;
    info.planned = rows;
    info.baseline = Point(parameter_count);
    return info;
}

/// A different configuration for each row, since the multiplier shares no factor with the space's size.
Point point_of_row(std::uint64_t row) {
    Point point(parameter_count);
    std::uint64_t index = row * 37'370'153 % space_size;
    for (std::uint32_t& level : point) level = std::exchange(index, index / value_count) % value_count;
    return point;
}

void measure(Trial& trial, std::size_t model, std::size_t samples, std::mt19937_64& random) {
    double time_ms = 0.5;
    for (std::size_t k = 0; k < parameter_count; ++k) {
        time_ms *= 1 + std::pow(trial.point[k] - static_cast<double>((k + model + 3) % value_count), 2) /
                           (4.0 + 6 * k * k);
    }
    std::normal_distribution<float> noise(1, 0.01F);
    Measurement& result = trial.measurement;
    result.samples_ms.resize(samples);
    for (float& sample : result.samples_ms) sample = time_ms * noise(random);
    const Estimate time = estimate(result.samples_ms);
    result.time_ms = time.median;
    result.spread_ms = time.spread;
    result.phases = {900 * noise(random), 2 * noise(random), noise(random),
                     static_cast<float>(samples * time_ms)};
    result.resources = {static_cast<std::int32_t>(24 + 8 * trial.point[1]), 0, 1024 << trial.point[2]};
    result.telemetry = {1980, 2619, 55, false};
    result.power_w = 700.0 / (1 + trial.point[0] + trial.point[3]) * noise(random);
    result.energy_j = result.power_w * result.time_ms / 1e3;
    trial.metrics = {800 / result.time_ms, 9000 / result.time_ms};
}

void fail(Trial& trial, std::uint64_t row) {
    trial.measurement = {.status = Status::compile_error, .phases = {.compile_ms = 400}};
    trial.measurement.message = fmt::format(
        "ptxas info    : 0 bytes gmem\nptxas error   : Entry function \"generated\" uses too much shared "
        "data "
        "({:#x} bytes, 0xc000 max)",
        0xc000 + row);
    trial.metrics.clear();
}

void fill(Campaign& campaign, std::uint32_t model, std::uint32_t devices, double start_s,
          std::mt19937_64& random) {
    campaign.trials.reserve(campaign.info.planned);
    for (std::uint64_t row = 0; row < campaign.info.planned; ++row) {
        Trial trial{campaign.info.id, model * devices + static_cast<std::uint32_t>(row % devices),
                    point_of_row(row), start_s + 0.06 * (row + 1) / devices};
        measure(trial, model, 16, random);
        if (row % 20 == 19) fail(trial, row);
        campaign.trials.push_back(std::move(trial));
    }
    Final final{campaign.info.id, Final::Kind::leaders, campaign.trials.size(), {campaign.trials.front()}};
    for (const Entry& leader : rank(campaign, {.top = 5}).leaders) {
        if (leader.trial->point != campaign.info.baseline) final.entries.push_back(*leader.trial);
    }
    for (Trial& entry : final.entries) {
        entry.finished_s = campaign.trials.back().finished_s;
        measure(entry, model, 100, random);
    }
    campaign.leaders = std::move(final);
}

}  // namespace

int main(int argc, char** argv) {
    if (argc < 3) {
        fmt::print(stderr, "usage: {} OUT.h5 ROWS [MODELS [PROBLEMS [DEVICES_PER_MODEL]]]\n", argv[0]);
        return 2;
    }
    const auto argument = [&](int k) {
        return static_cast<std::uint32_t>(k < argc ? std::max(1UL, std::stoul(argv[k])) : 1);
    };
    const std::uint32_t models = argument(3);
    const std::uint32_t problems = argument(4);
    const std::uint32_t devices = argument(5);
    const std::uint64_t rows = std::max(1U, argument(2) / models / problems);
    const double campaign_s = 0.06 * rows / devices;

    Results results{.job = {.kernel_name = "generated", .verification = "none: these results are made up"}};
    results.apply(RunRecord{.state = RunRecord::State::done,
                            .ended_s = campaign_s * problems,
                            .compile_slots = 16 * models * devices});
    std::mt19937_64 random(1);
    for (std::uint32_t m = 0; m < models; ++m) {
        const DeviceModel model{Backend("cuda"), fmt::format("Generated GPU {}", m), "sm_90"};
        for (std::uint32_t id = m * devices; id < (m + 1) * devices; ++id) {
            results.apply(DeviceRecord{
                id,
                {model, std::to_string(id), fmt::format("node{}", id / 4), static_cast<std::int32_t>(id)}});
        }
        for (std::uint32_t p = 0; p < problems; ++p) {
            results.apply(campaign_record(m * problems + p, model, std::int64_t{1024} * (p + 1), rows));
            fill(results.campaigns.back(), m, devices, campaign_s * p, random);
        }
    }
    save_results(argv[1], results, true);
}
