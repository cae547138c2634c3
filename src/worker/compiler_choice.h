#pragma once

#include <optional>
#include <stop_token>

#include "job/job.h"

namespace tutti::detail {

/// If the job names no compiler for this device's backend, and the usual one cannot compile its baseline or
/// its reference, names the language's other one and warns of it. The job has its files. Whatever else is
/// wrong, and a stop, are left for the caller to find.
void choose_compiler(Job& job, const DeviceModel& device, const std::stop_token& stop = {});

/// The same before any device is known, for each of the job's backends or `only` one.
void choose_compilers(Job& job, std::optional<Backend> only, const std::stop_token& stop = {});

}  // namespace tutti::detail
