#include "evaluation/stopping.h"

#include <algorithm>
#include <cmath>

#include "core/statistics.h"

namespace tutti::detail {
namespace {

/// Launches this long hardly scatter, and cost the most to repeat.
constexpr double long_launch_ms = 10;

/// How many times the best its fastest sample must be. Disturbances only ever add time.
double losing_ratio(std::size_t samples, bool on_gpu) {
    if (on_gpu) return samples == 1 ? 1.2 : samples == 2 ? 1.08 : 1.05;
    return samples == 1 ? HUGE_VAL : samples < 5 ? 2 : 1.3;
}

bool is_tight(const Estimate& time, double precision) {
    return (time.high - time.low) / 2 <= precision * time.median;
}

}  // namespace

SamplingVerdict judge_samples(const Measurement& so_far, double best_ms, const MeasureSettings& settings,
                              bool on_gpu) {
    const std::vector<float>& samples_ms = so_far.samples_ms;
    const std::size_t count = samples_ms.size();
    if (settings.samples != 0)
        return count < settings.samples ? SamplingVerdict::go_on : SamplingVerdict::enough;
    if (count == 0) return SamplingVerdict::go_on;
    if (std::ranges::min(samples_ms) > losing_ratio(count, on_gpu) * best_ms)
        return SamplingVerdict::clear_loser;
    if (count >= settings.max_samples) return SamplingVerdict::enough;
    const Estimate time = estimate(samples_ms);
    if (count < (time.median >= long_launch_ms ? 3U : 5U)) return SamplingVerdict::go_on;
    constexpr double most_ms = 1000;
    return is_tight(time, settings.precision) || so_far.phases.benchmark_ms > most_ms
               ? SamplingVerdict::enough
               : SamplingVerdict::go_on;
}

bool one_launch_is_enough(const Measurement& so_far, double best_ms) {
    const std::vector<float>& samples_ms = so_far.samples_ms;
    return best_ms >= long_launch_ms && !samples_ms.empty() && std::ranges::min(samples_ms) > 1.01 * best_ms;
}

std::vector<bool> finalists_to_sample(const std::vector<Measurement>& so_far,
                                      const MeasureSettings& settings) {
    std::vector<Estimate> times(so_far.size());
    std::ranges::transform(so_far, times.begin(), estimate, &Measurement::samples_ms);
    Estimate leader{HUGE_VAL};
    for (const Estimate& time : times) {
        if (time.median < leader.median) leader = time;
    }

    // Six samples are the fewest that give a 95% interval for a median.
    const std::size_t fewest =
        std::max<std::size_t>(settings.samples, leader.median >= long_launch_ms ? 6 : 20);
    constexpr std::size_t most = 200;
    constexpr double most_ms = 2000;
    std::vector<bool> close(times.size());
    std::vector<bool> needed(times.size());
    bool undecided = false;
    for (std::size_t k = 0; k < times.size(); ++k) {
        const std::size_t count = so_far[k].samples_ms.size();
        if (count == 0) continue;
        const bool affordable = count < most && so_far[k].phases.benchmark_ms < most_ms;
        needed[k] = count < std::max<std::size_t>(settings.samples, 6) || (count < fewest && affordable);
        close[k] = affordable && times[k].overlaps(leader);
        undecided |= close[k] && !is_tight(times[k], settings.precision / 4);
    }
    // Rivals stay in together, so that they meet the same conditions.
    for (std::size_t k = 0; k < times.size(); ++k) needed[k] = needed[k] || (undecided && close[k]);
    return needed;
}

unsigned launches_per_sample(double launch_ms, std::size_t stages) {
    constexpr double sample_ms = 0.25;
    const double most = std::max(1.0, 32.0 / static_cast<double>(stages));
    return static_cast<unsigned>(std::clamp(sample_ms / launch_ms, 1.0, most));
}

bool audit_goes_on(std::int64_t launches, double seconds) {
    constexpr std::int64_t aim = 500;
    const double each = seconds / static_cast<double>(launches);
    return launches < aim && (each * aim < 0.85 || seconds + each < 0.7);
}

bool check_goes_on(std::int64_t launches, double seconds) { return launches < 100 && seconds < 0.03; }

}  // namespace tutti::detail
