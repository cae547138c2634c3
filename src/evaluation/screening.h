#pragma once

#include <optional>
#include <vector>

#include "backends/device.h"

namespace tutti::detail {

/// The first blocks of a launch.
struct PartialLaunch {
    Launch launch;
    double scale = 1;  ///< The whole launch should take this many times as long.
};

/// Nothing if the grid has no small part that keeps the device busy. Later stages would miss their input, so
/// there must be only one.
std::optional<PartialLaunch> partial_launch(const std::vector<Launch>& launches, const DeviceModel& model);

/// Learns for one problem how well partial launches predict whole ones, and so whose launch can be spared.
class Screening {
public:
    /// Whether a partial launch is worth making, with this time to beat.
    bool is_worth_trying(double best_ms) const;
    void learn(double predicted_ms, double measured_ms);
    /// The likely time, if the configuration loses even by the most hopeful ratio that was seen.
    std::optional<double> time_of_loser(double predicted_ms, double best_ms) const;

private:
    bool predicts_badly() const;

    std::vector<double> ratios_;  ///< Measured over predicted, in order of size.
};

}  // namespace tutti::detail
