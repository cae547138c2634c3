#pragma once

#include <array>
#include <string>
#include <vector>

#include "report/text.h"
#include "store/results.h"

namespace tutti::detail {

/// Where the time of all runs went. Work is summed over compile slots and devices.
struct TimeUse {
    double wall_s = 0;
    double compile_s = 0;
    double setup_s = 0;
    double verify_s = 0;
    double benchmark_s = 0;
    double slot_s = 0;    ///< What the compile slots could have given; 0 for recorded results.
    double device_s = 0;  ///< The same for the devices that took part.
    std::array<std::uint64_t, 3> programs{};  ///< By ProgramOrigin.
    std::uint64_t cut_short = 0;
    bool on_gpus = false;  ///< Whether a GPU gave any result.

    double device_work_s() const { return setup_s + verify_s + benchmark_s; }
};

TimeUse time_use(const Results& results);
/// When the last result came in or the last run ended, on the tuning clock.
double clock_end(const Results& results);
/// What would shorten the job.
std::string advice(const TimeUse& use);
/// Labelled lines on verification, programs, time and advice.
std::vector<Row> job_facts(const Results& results);
/// "node07 rank 3 #0"
std::string device_text(const DeviceRecord& device);
/// The seconds that a trial kept its device busy.
double device_seconds(const Trial& trial);

}  // namespace tutti::detail
