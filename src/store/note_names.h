#pragma once

namespace tutti::detail {

/// A campaign has this note while its baseline only stands in for the job's, which --set left out.
inline constexpr const char* stand_in_note = "baseline stands in";

}  // namespace tutti::detail
