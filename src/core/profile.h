#pragma once

#include <cstdint>
#include <string>
#include <vector>

// A profile is what is learned about a configuration after it was timed. It is stored as extras.

namespace tutti::detail {

/// Which configurations get one.
enum class Profiling : std::uint8_t {
    off,
    quick,  ///< Finalists on a GPU, for as long as that costs little.
    finalists,
    all
};
/// In the order of the enumeration.
const std::vector<std::string>& profiling_names();

/// The extras of a profile that are numbers, which metrics and objectives can name.
const std::vector<std::string>& profile_quantities();
/// Every profile has this one: the bytes that moving each input and output once would take.
inline constexpr const char* array_bytes_extra = "array_bytes";
inline constexpr const char* occupancy_limit_extra = "occupancy_limit";

/// A campaign's note on why hardware counters are missing, with the mend. Empty if none is.
inline constexpr const char* counters_note = "counters";
/// These hold the peaks that were measured on a device of the campaign.
inline constexpr const char* bandwidth_note = "peak gb_per_s";
inline constexpr const char* fp32_peak_note = "peak fp32_gflops";
inline constexpr const char* fp64_peak_note = "peak fp64_gflops";
/// Whether the job has arrays of doubles, so that its arithmetic is taken to be in these.
inline constexpr const char* doubles_note = "has doubles";

}  // namespace tutti::detail
