#pragma once

#include <string>
#include <vector>

#include "report/text.h"
#include "store/results.h"

namespace tutti::detail {

/// Evaluations in all, which is never fewer than it has.
std::uint64_t planned_of(const Campaign& campaign);
std::uint64_t failed_in(const Campaign& campaign);

struct DeviceShare {
    const DeviceRecord* device = nullptr;
    std::uint64_t evaluated = 0;
    double share = 0;  ///< Of all evaluations.
    double busy_s = 0;
    double drift = not_measured;  ///< The latest.
    double last_result_s = not_measured;
};

std::vector<DeviceShare> device_shares(const Results& results);
/// The same in words, under a header.
std::vector<Row> device_table(const Results& results);

struct JobStatus {
    std::string state;  ///< queued, running, killed, stopped, failed or done.
    double elapsed_s = 0;
    std::uint64_t evaluated = 0;
    std::uint64_t planned = 0;
    double rate = not_measured;  ///< Evaluations a second, over all runs.
    double last_run_rate = not_measured;
    double time_left_s = not_measured;  ///< Of the search.
    std::string queued_id;              ///< A batch job that will write these results, if one is known.
    std::string queued_text;
};

JobStatus job_status(const Results& results, bool is_being_written, double now_unix);
std::string status_text(const Results& results, const JobStatus& status);
std::string status_json(const Results& results, const JobStatus& status);

}  // namespace tutti::detail
