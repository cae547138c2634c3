#include "cli/progress_line.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <utility>

#include "core/process.h"

namespace tutti::detail {
namespace {

std::size_t terminal_width() {
    winsize size{};
    return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

}  // namespace

ProgressLine::ProgressLine()
    : is_terminal_(isatty(STDERR_FILENO) != 0),
      started_(steady_seconds()),
      next_(started_ + (is_terminal_ ? 0 : 2)) {}

void ProgressLine::show(const Progress& progress) {
    if (progress.is_last && is_terminal_) return clear();
    const double now = steady_seconds();
    // The end is reported once more, as the last.
    const bool is_complete = progress.campaigns_done == progress.campaigns;
    if (!progress.is_last && (now < next_ || (is_complete && !is_terminal_))) return;
    next_ = now + (is_terminal_ ? 0.2 : std::clamp((now - started_) / 4, 5.0, 60.0));
    const std::string text = progress.text();
    if (!is_terminal_ && std::exchange(logged_, text) == text) return;
    const std::string line =
        is_terminal_ ? "\r" + text.substr(0, terminal_width() - 1) + "\033[K" : text + "\n";
    std::fputs(line.c_str(), stderr);
    is_drawn_ = is_terminal_;
}

void ProgressLine::clear() {
    if (is_drawn_) std::fputs("\r\033[K", stderr);
    is_drawn_ = false;
}

}  // namespace tutti::detail
