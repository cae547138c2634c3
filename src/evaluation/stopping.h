#pragma once

#include <cstdint>
#include <vector>

#include "job/job.h"

namespace tutti::detail {

enum class SamplingVerdict : std::uint8_t { go_on, enough, clear_loser };

/// Whether a configuration in the search needs another sample. A CPU shares its cores with the compilers, so
/// it takes more to call a loser there.
SamplingVerdict judge_samples(const Measurement& so_far, double best_ms, const MeasureSettings& settings,
                              bool on_gpu);

/// In a job that screens: a long launch that does not match the best leaves the rest to the final.
bool one_launch_is_enough(const Measurement& so_far, double best_ms);

/// Which finalists need another round; none once the final is decided. Those without samples have dropped
/// out.
std::vector<bool> finalists_to_sample(const std::vector<Measurement>& so_far,
                                      const MeasureSettings& settings);

/// How many launches in a row make one sample, so that the timer's grain does not matter.
unsigned launches_per_sample(double launch_ms, std::size_t stages);

/// Whether an audit that has made so many launches in so many seconds makes another.
bool audit_goes_on(std::int64_t launches, double seconds);
/// The same for the check on an extra size, which every finalist gets.
bool check_goes_on(std::int64_t launches, double seconds);

}  // namespace tutti::detail
