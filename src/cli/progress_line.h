#pragma once

#include <string>

#include "tutti/progress.h"

namespace tutti::detail {

/// Shows progress on standard error: one line that is redrawn on a terminal, else a new line now and then.
class ProgressLine {
public:
    ProgressLine();
    ProgressLine(const ProgressLine&) = delete;
    ProgressLine& operator=(const ProgressLine&) = delete;
    ~ProgressLine() { clear(); }

    /// A log ends with the final count, and a terminal with a clean line.
    void show(const Progress& progress);
    /// Makes room for other output.
    void clear();

private:
    bool is_terminal_;
    bool is_drawn_ = false;
    double started_;
    double next_;
    std::string logged_;  ///< The last line in a log.
};

}  // namespace tutti::detail
