#pragma once

#include <string>
#include <vector>

#include "job/job.h"

// The macros that Kernel Tuner defines beside the parameters: kernel_tuner, grid_size_* and block_size_*.

namespace tutti::detail {

/// Those that the job asks for and that its files name, other than as a parameter or a variable of their own.
std::vector<std::string> tuner_macro_names(const Job& job);

/// Their values in a launch of this stage. Host code has no sizes.
NamedValues tuner_macro_values(const std::vector<std::string>& names, const Stage& stage, Scope scope);

}  // namespace tutti::detail
