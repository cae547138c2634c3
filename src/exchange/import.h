#pragma once

#include <string>

#include "store/results.h"

namespace tutti::detail {

/// Reads our results, a Kernel Tuner cache, or T4 or KTT results, gzipped or not. Throws InputError.
Results read_any_results(const std::string& path);

}  // namespace tutti::detail
