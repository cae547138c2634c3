#pragma once

#include <string>
#include <vector>

#include "job/job.h"

namespace tutti {

/// The words of `--set NAME=VALUE`. A value is an integer, a float, true or false if it reads as one, and
/// otherwise a string, with or without quotes.
NamedValues parse_assignments(const std::vector<std::string>& words);

/// Pins the constants that `assignments` names and returns the rest, which are parameters. Nothing that was
/// computed from a constant when the job was read is computed again. Refuses any other name.
NamedValues apply_constants(Job& job, const NamedValues& assignments);

}  // namespace tutti
