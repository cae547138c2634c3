#include "coordinator/drift/drift.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "coordinator/plan.h"

namespace tutti::detail {
namespace {

/// Re-timing takes at most one part in this many of a device's time.
constexpr double pause_per_busy_second = 20;
constexpr std::size_t samples_for_typical = 3;

double lower_median(std::vector<double> values) {
    const auto middle = values.begin() + static_cast<std::ptrdiff_t>((values.size() - 1) / 2);
    std::ranges::nth_element(values, middle);
    return *middle;
}

}  // namespace

double Drift::beyond_noise(double ratio) const { return std::abs(ratio - 1) > noise_ ? ratio : 1; }

void Drift::add(std::uint32_t device, double at, double time_ms, double busy_seconds) {
    DeviceHistory& history = histories_[device];
    std::vector<double> recent{time_ms};
    for (auto sample = history.samples.rbegin(); sample != history.samples.rend() && recent.size() < 3;
         ++sample) {
        recent.push_back(sample->time_ms);
    }
    if (first_ms_ == 0) first_ms_ = time_ms;
    const double expected = history.samples.empty() ? first_ms_ : history.samples.back().smoothed_ms;
    history.samples.push_back({at, time_ms, lower_median(recent)});
    if (history.samples.size() <= samples_for_typical) update_typical_time(device);

    // A surprise is measured again at once, so that one stray sample changes nothing.
    history.is_repeating = !history.is_repeating && beyond_noise(time_ms / expected) != 1;
    history.next_turn =
        history.is_repeating ? at : at + std::max(interval_, busy_seconds * pause_per_busy_second);
}

void Drift::update_typical_time(std::uint32_t device) {
    typical_times_[device] = histories_[device].samples.back().smoothed_ms;
    std::vector<double> times;
    times.reserve(typical_times_.size());
    for (const auto& [id, time] : typical_times_) times.push_back(time);
    typical_ms_ = lower_median(std::move(times));
}

bool Drift::take_turn(std::uint32_t device, double now) {
    DeviceHistory& history = histories_[device];
    // The device that set the scale may turn out to be the slow one, so a lone odd sample is repeated, once.
    const bool is_under_way = history.next_turn == never;
    const bool is_in_doubt =
        !is_under_way && !history.is_repeating && history.samples.size() == 1 && ratio(device) != 1;
    if (now < history.next_turn && !is_in_doubt) return false;
    if (is_in_doubt) history.is_repeating = true;
    history.next_turn = never;
    return true;
}

void Drift::skip(std::uint32_t device, double next_turn) { histories_[device].next_turn = next_turn; }

const std::vector<Drift::Sample>* Drift::samples_of(std::uint32_t device) const {
    const auto history = histories_.find(device);
    return history == histories_.end() || history->second.samples.empty() ? nullptr
                                                                          : &history->second.samples;
}

double Drift::correction(std::uint32_t device) const {
    const auto* samples = samples_of(device);
    return samples == nullptr ? 1 : beyond_noise(samples->back().smoothed_ms / first_ms_);
}

double Drift::correction_at(std::uint32_t device, double at) const {
    const auto* samples = samples_of(device);
    if (samples == nullptr) return 1;
    const auto next = std::ranges::lower_bound(*samples, at, {}, &Sample::at);
    // Smoothing shows a change one sample late.
    const auto first = next == samples->begin() ? next : next - 1;
    const auto last = next + std::min<std::ptrdiff_t>(2, samples->end() - next);
    return beyond_noise(std::ranges::max_element(first, last, {}, &Sample::smoothed_ms)->smoothed_ms /
                        first_ms_);
}

double Drift::ratio(std::uint32_t device) const {
    const auto* samples = samples_of(device);
    return samples == nullptr ? 1 : beyond_noise(samples->back().smoothed_ms / typical_ms_);
}

bool Drift::is_settled(std::uint32_t device) const { return knows(device) && samples_of(device)->size() > 1; }

bool Drift::knows(std::uint32_t device) const { return samples_of(device) != nullptr; }

}  // namespace tutti::detail
