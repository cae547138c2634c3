#pragma once

#include "worker/matching/argument_match.h"

namespace tutti::detail {

/// Outputs of one axis that seem to have a tuned pitch, and so would be compared with the wrong elements.
Mismatches flat_pitch_mismatches(const Job& job);

}  // namespace tutti::detail
