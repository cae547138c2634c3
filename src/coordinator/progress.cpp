#include "coordinator/progress.h"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdio>

#include "core/process.h"

namespace tutti {
namespace {

std::string clock_text(double seconds) {
    if (seconds >= 48 * 3600) return fmt::format("{:.3g} days", seconds / (24 * 3600));
    const long whole = std::lround(std::max(seconds, 0.0));
    if (whole < 60) return fmt::format("{}s", whole);
    if (whole < 3600) return fmt::format("{}m{:02}s", whole / 60, whole % 60);
    return fmt::format("{}h{:02}m", whole / 3600, whole / 60 % 60);
}

std::size_t terminal_width() {
    winsize size{};
    return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

}  // namespace

std::string progress_text(const Progress& progress) {
    const auto finished = static_cast<double>(progress.finished);
    const double planned = std::max(static_cast<double>(progress.planned), 1.0);
    const double rate =
        progress.seconds > 0 ? static_cast<double>(progress.finished_now) / progress.seconds : 0;
    std::string text = fmt::format("{}/{} ({:.0f}%), {:.{}f}/s", progress.finished, progress.planned,
                                   std::floor(100 * finished / planned), rate, rate < 1 ? 2 : 1);
    const double left =
        rate > 0 ? std::min((planned - finished) / rate, progress.seconds_left) : progress.seconds_left;
    if (progress.is_searching && std::isfinite(left)) text += fmt::format(", {} left", clock_text(left));
    if (progress.failed_now > 0) text += fmt::format(", {} failed", progress.failed_now);
    if (progress.campaigns > 1) {
        text += fmt::format(", {}/{} campaigns", progress.campaigns_done, progress.campaigns);
    }
    if (!progress.is_searching && progress.campaigns_done < progress.campaigns)
        text += ", timing the finalists";
    return progress.best.empty() ? text : text + ", best " + progress.best;
}

ProgressLine::ProgressLine()
    : is_terminal_(isatty(STDERR_FILENO) != 0),
      started_(steady_seconds()),
      next_(started_ + (is_terminal_ ? 0 : 2)) {}

bool ProgressLine::is_due() const { return steady_seconds() >= next_; }

void ProgressLine::show(const Progress& progress) {
    const double now = steady_seconds();
    next_ = now + (is_terminal_ ? 0.2 : std::clamp((now - started_) / 4, 5.0, 60.0));
    const std::string text = progress_text(progress);
    const std::string line =
        is_terminal_ ? "\r" + text.substr(0, terminal_width() - 1) + "\033[K" : text + "\n";
    std::fputs(line.c_str(), stderr);
    is_drawn_ = is_terminal_;
}

void ProgressLine::show_last(const Progress& progress) { is_terminal_ ? clear() : show(progress); }

void ProgressLine::clear() {
    if (is_drawn_) std::fputs("\r\033[K", stderr);
    is_drawn_ = false;
}

}  // namespace tutti
