#include "evaluation/screening.h"

#include <algorithm>
#include <cmath>

namespace tutti::detail {
namespace {

constexpr std::size_t parts_of_a_grid = 16;
constexpr std::size_t blocks_per_processor = 4;
constexpr std::size_t ratios_before_trust = 6;

std::size_t divided_up(std::size_t count, std::size_t divisor) { return (count + divisor - 1) / divisor; }

}  // namespace

std::optional<PartialLaunch> partial_launch(const std::vector<Launch>& launches, const DeviceModel& model) {
    if (launches.size() != 1 || launches.front().cooperative) return std::nullopt;
    Launch launch = launches.front();
    const auto processors =
        static_cast<std::size_t>(std::max<std::int64_t>(model.attribute("multiprocessors"), 1));
    const std::size_t blocks = launch.grid[0] * launch.grid[1] * launch.grid[2];
    // Cutting the outermost axis leaves the blocks that the whole launch would start first.
    const std::size_t axis = launch.grid[2] > 1 ? 2 : launch.grid[1] > 1 ? 1 : 0;
    const std::size_t in_a_layer = blocks / launch.grid[axis];
    // Whole waves, or just under, so that the last one does not run nearly empty.
    const std::size_t wave = blocks_per_processor * processors;
    const std::size_t wanted = wave * std::max<std::size_t>(blocks / parts_of_a_grid / wave, 1);
    const std::size_t step = launch.cluster[axis];
    launch.grid[axis] = step * std::max<std::size_t>(wanted / (in_a_layer * step), 1);
    const std::size_t kept = in_a_layer * launch.grid[axis];
    if (3 * kept > blocks) return std::nullopt;
    const double scale = static_cast<double>(divided_up(blocks, processors)) /
                         static_cast<double>(divided_up(kept, processors));
    return PartialLaunch{std::move(launch), scale};
}

bool Screening::predicts_badly() const {
    constexpr double widest_spread = 2;
    // If the first blocks are the light ones, a configuration that starts with the heavy ones would look
    // slow.
    constexpr double largest_ratio = 1.5;
    if (ratios_.size() < ratios_before_trust) return false;
    return ratios_.back() > widest_spread * ratios_.front() || ratios_.front() > largest_ratio;
}

bool Screening::is_worth_trying(double best_ms) const {
    // Loading a program and restoring its arrays cost about as much as a shorter launch.
    constexpr double shortest_ms = 5;
    return std::isfinite(best_ms) && best_ms >= shortest_ms && !predicts_badly();
}

void Screening::learn(double predicted_ms, double measured_ms) {
    const double ratio = measured_ms / predicted_ms;
    ratios_.insert(std::ranges::upper_bound(ratios_, ratio), ratio);
}

std::optional<double> Screening::time_of_loser(double predicted_ms, double best_ms) const {
    if (ratios_.size() < ratios_before_trust || predicts_badly()) return std::nullopt;
    // The next ratio may be smaller than any so far, the more so if they are few and far apart.
    const double middle = ratios_[ratios_.size() / 2];
    const double margin = 1.02 * std::pow(middle / ratios_.front(), 3 / static_cast<double>(ratios_.size()));
    if (predicted_ms * ratios_.front() <= margin * best_ms) return std::nullopt;
    return predicted_ms * middle;
}

}  // namespace tutti::detail
