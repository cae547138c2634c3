#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "tutti/export.h"

namespace tutti {

struct TUTTI_API Progress {
    std::uint64_t finished = 0;  ///< Configurations, with those that earlier runs stored.
    std::uint64_t planned = 0;
    std::uint64_t finished_now = 0;  ///< In this run.
    std::uint64_t failed_now = 0;
    double seconds = 0;       ///< Of this run.
    double seconds_left = 0;  ///< By the time limit; infinite without one.
    std::size_t campaigns = 0;
    std::size_t campaigns_done = 0;
    bool is_searching = true;  ///< False once only finals are left.
    std::string best = {};     ///< In words, for the campaign with the latest result.
    bool is_last = false;      ///< The run has ended.

    /// "120/4362 (2%), 3.1/s, 22m48s left, best 0.554 ms at x=32"
    std::string text() const;
};

}  // namespace tutti
