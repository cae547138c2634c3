#pragma once

#include <cstdio>

#include "store/results.h"

namespace tutti::detail {

/// One campaign of `results` in the community's T4 results format.
void write_t4(const Results& results, const Campaign& campaign, std::FILE* output);

/// One campaign of `results` as a cache file that Kernel Tuner can resume from or simulate with.
void write_kernel_tuner_cache(const Results& results, const Campaign& campaign, std::FILE* output);

}  // namespace tutti::detail
