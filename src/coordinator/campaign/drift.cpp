#include "coordinator/campaign/drift.h"

#include <algorithm>
#include <cmath>

#include "coordinator/plan.h"

namespace tutti {
namespace {

/// Re-timing takes at most one part in this many of a device's time.
constexpr double pause_per_cost = 20;
constexpr std::size_t samples_for_typical = 3;

double lower_median(std::vector<double> values) {
    const auto middle = values.begin() + static_cast<std::ptrdiff_t>((values.size() - 1) / 2);
    std::ranges::nth_element(values, middle);
    return *middle;
}

}  // namespace

double Drift::beyond_noise(double ratio) const { return std::abs(ratio - 1) > noise_ ? ratio : 1; }

void Drift::add(std::uint32_t device, double at, double time_ms, double cost) {
    Track& track = tracks_[device];
    std::vector<double> recent{time_ms};
    for (auto sample = track.samples.rbegin(); sample != track.samples.rend() && recent.size() < 3;
         ++sample) {
        recent.push_back(sample->time_ms);
    }
    if (anchor_ms_ == 0) anchor_ms_ = time_ms;
    const double expected = track.samples.empty() ? anchor_ms_ : track.samples.back().smoothed_ms;
    track.samples.push_back({at, time_ms, lower_median(recent)});
    if (track.samples.size() <= samples_for_typical) update_level(device);

    // A surprise is measured again at once, so that one stray sample changes nothing.
    track.is_repeating = !track.is_repeating && beyond_noise(time_ms / expected) != 1;
    track.next_turn = track.is_repeating ? at : at + std::max(interval_, cost * pause_per_cost);
}

void Drift::update_level(std::uint32_t device) {
    typical_times_[device] = tracks_[device].samples.back().smoothed_ms;
    std::vector<double> times;
    times.reserve(typical_times_.size());
    for (const auto& [id, time] : typical_times_) times.push_back(time);
    level_ms_ = lower_median(std::move(times));
}

bool Drift::take_turn(std::uint32_t device, double now) {
    Track& track = tracks_[device];
    // The device that set the scale may turn out to be the slow one.
    const bool is_in_doubt = track.next_turn != never && track.samples.size() == 1 && ratio(device) != 1 &&
                             !std::exchange(track.is_repeating, true);
    if (now < track.next_turn && !is_in_doubt) return false;
    track.next_turn = never;
    return true;
}

void Drift::skip(std::uint32_t device, double next_turn) { tracks_[device].next_turn = next_turn; }

const std::vector<Drift::Sample>* Drift::samples_of(std::uint32_t device) const {
    const auto track = tracks_.find(device);
    return track == tracks_.end() || track->second.samples.empty() ? nullptr : &track->second.samples;
}

double Drift::correction(std::uint32_t device) const {
    const auto* samples = samples_of(device);
    return samples == nullptr ? 1 : beyond_noise(samples->back().smoothed_ms / anchor_ms_);
}

double Drift::correction_at(std::uint32_t device, double at) const {
    const auto* samples = samples_of(device);
    if (samples == nullptr) return 1;
    const auto next = std::ranges::lower_bound(*samples, at, {}, &Sample::at);
    // Smoothing shows a change one sample late.
    const auto first = next == samples->begin() ? next : next - 1;
    const auto last = next + std::min<std::ptrdiff_t>(2, samples->end() - next);
    return beyond_noise(std::ranges::max_element(first, last, {}, &Sample::smoothed_ms)->smoothed_ms /
                        anchor_ms_);
}

double Drift::ratio(std::uint32_t device) const {
    const auto* samples = samples_of(device);
    return samples == nullptr ? 1 : beyond_noise(samples->back().smoothed_ms / level_ms_);
}

bool Drift::is_settled(std::uint32_t device) const { return knows(device) && samples_of(device)->size() > 1; }

bool Drift::knows(std::uint32_t device) const { return samples_of(device) != nullptr; }

}  // namespace tutti
