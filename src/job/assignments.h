#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "job/job.h"

namespace tutti::detail {

/// The words of `--set NAME=VALUE`. A value is an integer, a float, true or false if it reads as one, and
/// otherwise a string, with or without quotes.
NamedValues parse_assignments(const std::vector<std::string>& words);

/// The assignments to parameters. Refuses a name that is neither one nor a constant.
NamedValues assigned_parameters(const Job& job, const NamedValues& assignments,
                                std::string_view given_to = "--set");

}  // namespace tutti::detail
