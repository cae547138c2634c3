#pragma once

#include <cstddef>
#include <limits>
#include <memory>
#include <string>
#include <vector>

#include "tutti/export.h"
#include "tutti/value.h"

namespace tutti {

namespace detail {
struct ResultsState;
}

/// What happened to one configuration on one device.
struct Row {
    std::size_t campaign = 0;  ///< A campaign is one device model with one problem.
    std::string device;        ///< The model's name.
    Values constants;
    Values configuration;
    std::string status;   ///< "ok", "compile_error", "wrong_result", ...
    std::string message;  ///< Why it is not "ok".
    double time_ms = std::numeric_limits<double>::quiet_NaN();
    std::vector<float> samples_ms;
    Values columns;  ///< Every column of `tutti export` that has a value in this row, such as metrics.

    bool ok() const { return status == "ok"; }
};

/// Which rows compete, and how. The members mean what the flags of `tutti best` do.
struct Query {
    std::size_t top = 1;
    std::string where = {};
    std::string metric = {};
    bool maximize = false;
};

/// The results of a job as they were at one moment. Cheap to copy, and safe to share between threads.
class TUTTI_API Results {
public:
    /// Results without rows.
    Results();
    /// Moving copies too, which is as cheap, and leaves no results unusable.
    Results(const Results&) = default;
    Results& operator=(const Results&) = default;
    /// Reads a finished, running or killed job, or another tuner's file. It changes nothing on disk.
    static Results open(const std::string& path);

    /// The best `query.top` of each campaign in turn, best first, as they were timed in the final if it ran.
    std::vector<Row> winners(const Query& query = {}) const;
    /// The rows for which the expression holds, by campaign and in order of evaluation.
    std::vector<Row> rows(const std::string& where = {}) const;
    /// The text that ends `tutti tune`.
    std::string summary() const;
    /// What was left out or assumed in reading the file.
    const std::vector<std::string>& warnings() const;

private:
    friend struct detail::ResultsState;
    std::shared_ptr<const detail::ResultsState> state_;
};

}  // namespace tutti
