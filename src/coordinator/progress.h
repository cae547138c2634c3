#pragma once

#include <cstdint>
#include <string>

namespace tutti {

struct Progress {
    std::uint64_t finished = 0;  ///< Stored ones too.
    std::uint64_t planned = 0;
    std::uint64_t finished_now = 0;  ///< In this run.
    std::uint64_t failed_now = 0;
    double seconds = 0;       ///< Of this run.
    double seconds_left = 0;  ///< By the time limit; infinite without one.
    std::size_t campaigns = 0;
    std::size_t campaigns_done = 0;
    bool is_searching = true;
    std::string best;  ///< Of the campaign with the latest result.
};

/// "120/4362 (2%), 3.1/s, 22m48s left, best time_ms 0.554 at x=32"
std::string progress_text(const Progress& progress);

/// Shows progress on standard error: one line that is redrawn on a terminal, else a new line now and then.
class ProgressLine {
public:
    ProgressLine();
    ProgressLine(const ProgressLine&) = delete;
    ProgressLine& operator=(const ProgressLine&) = delete;
    ~ProgressLine() { clear(); }

    bool is_due() const;
    void show(const Progress& progress);
    /// A log ends with the final count, and a terminal with a clean line.
    void show_last(const Progress& progress);
    /// Makes room for other output.
    void clear();

private:
    bool is_terminal_;
    bool is_drawn_ = false;
    double started_;
    double next_;
};

}  // namespace tutti
