#include "tutti/progress.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace tutti {
namespace {

std::string clock_text(double seconds) {
    if (seconds >= 48 * 3600) return fmt::format("{:.3g} days", seconds / (24 * 3600));
    const long whole = std::lround(std::max(seconds, 0.0));
    if (whole < 60) return fmt::format("{}s", whole);
    if (whole < 3600) return fmt::format("{}m{:02}s", whole / 60, whole % 60);
    return fmt::format("{}h{:02}m", whole / 3600, whole / 60 % 60);
}

}  // namespace

std::string Progress::text() const {
    const auto so_far = static_cast<double>(finished);
    const double in_all = std::max(static_cast<double>(planned), 1.0);
    const double rate = seconds > 0 ? static_cast<double>(finished_now) / seconds : 0;
    std::string line = fmt::format("{}/{} ({:.0f}%), {:.{}f}/s", finished, planned,
                                   std::floor(100 * so_far / in_all), rate, rate < 1 ? 2 : 1);
    // No count limits a search in a space with too many configurations to number.
    const bool is_open_ended = planned >= INT64_MAX;
    if (is_open_ended) line = fmt::format("{} tried, {:.{}f}/s", finished, rate, rate < 1 ? 2 : 1);
    const double left =
        rate > 0 && !is_open_ended ? std::min((in_all - so_far) / rate, seconds_left) : seconds_left;
    if (is_searching && std::isfinite(left)) line += fmt::format(", {} left", clock_text(left));
    if (failed_now > 0) line += fmt::format(", {} failed", failed_now);
    if (campaigns > 1) {
        line += fmt::format(", {}/{} campaigns", campaigns_done, campaigns);
    }
    if (!is_searching && campaigns_done < campaigns) line += ", timing the finalists";
    return best.empty() ? line : line + ", best " + best;
}

}  // namespace tutti
