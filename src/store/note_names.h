#pragma once

namespace tutti::detail {

/// Which budget ended a campaign's search. With "converge", the next two say on what evidence.
inline constexpr const char* ending_note = "ended by";
inline constexpr const char* sureness_note = "sureness";
inline constexpr const char* quiet_results_note = "results without a gain";

/// A campaign has this note while its baseline only stands in for the job's, which --set left out.
inline constexpr const char* stand_in_note = "baseline stands in";

}  // namespace tutti::detail
