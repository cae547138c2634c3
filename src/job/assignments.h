#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "job/job.h"

namespace tutti::detail {

/// The words of `--set NAME=VALUE`. A value is an integer, a float, true or false if it reads as one, and
/// otherwise a string, with or without quotes.
NamedValues parse_assignments(const std::vector<std::string>& words);

/// The values that an assignment gives, as the job spells them. Text is a list if it is in brackets, or if it
/// has commas and each part is a number where the job has numbers, or else one of the job's values.
std::vector<Value> assigned_values(const Parameter& listed, const Value& given);

/// Each combination of the values that are assigned to parameters. Refuses a name that is no parameter or
/// constant.
std::vector<NamedValues> assigned_combinations(const Job& job, const NamedValues& assignments,
                                               std::string_view given_to = "--set");
/// The same where there must be only one.
NamedValues assigned_parameters(const Job& job, const NamedValues& assignments,
                                std::string_view given_to = "--set");

/// Restricts the job's space to the values that are assigned to its parameters.
void pin_parameters(Job& job, const NamedValues& assignments);

}  // namespace tutti::detail
