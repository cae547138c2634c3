#pragma once

#include "store/results.h"

namespace tutti::detail {

/// Throws InputError unless everything in `results` refers to campaigns, devices and values that exist.
void validate(const Results& results);

}  // namespace tutti::detail
