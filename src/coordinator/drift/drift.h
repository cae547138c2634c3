#pragma once

#include <cstdint>
#include <map>
#include <vector>

namespace tutti::detail {

/// How fast each device runs one campaign's drift probe, over time. Devices go by their stored ids.
class Drift {
public:
    /// Differences below the fraction `noise` are not corrected: that would only add to them.
    Drift(double interval, double noise) : interval_(interval), noise_(noise) {}

    /// `busy_seconds` is how long the sample kept the device busy.
    void add(std::uint32_t device, double at, double time_ms, double busy_seconds);
    /// Takes the device's turn if it has come. No other comes before `add` or `skip`.
    bool take_turn(std::uint32_t device, double now);
    void skip(std::uint32_t device, double next_turn);

    /// Dividing by this puts the device's times on one scale that never moves: that of the first sample.
    double correction(std::uint32_t device) const;
    /// The same for a past moment, knowing what came after. In doubt it takes the device to have been slow.
    double correction_at(std::uint32_t device, double at) const;
    /// How much slower the device now is than a typical one of its model.
    double ratio(std::uint32_t device) const;
    /// Whether more than one sample bears the ratio out.
    bool is_settled(std::uint32_t device) const;
    bool knows(std::uint32_t device) const;

private:
    struct Sample {
        double at;
        double time_ms;
        double smoothed_ms;  ///< The median of this sample and the two before it.
    };
    struct DeviceHistory {
        std::vector<Sample> samples;
        double next_turn = 0;
        bool is_repeating = false;  ///< Its next sample is to confirm a surprise.
    };
    const std::vector<Sample>* samples_of(std::uint32_t device) const;
    double beyond_noise(double ratio) const;
    void update_typical_time(std::uint32_t device);

    double interval_;
    double noise_;
    double first_ms_ = 0;    ///< The first sample of any device.
    double typical_ms_ = 0;  ///< The median of `typical_times_`.
    std::map<std::uint32_t, DeviceHistory> histories_;
    std::map<std::uint32_t, double> typical_times_;  ///< Of each device, from its first few samples.
};

}  // namespace tutti::detail
