#pragma once

#include "worker/matching/argument_match.h"

namespace tutti::detail {

/// A grid that is too large in this configuration. It is only doubtful if `may_vary` and other values of the
/// parameters might mend it.
Mismatches grid_mismatches(const Job& job, const Code& code, Language language, Scope scope, bool may_vary);

}  // namespace tutti::detail
