#pragma once

#include "job/job.h"

// What other configurations are judged against.

namespace tutti::detail {

/// Whether expected outputs depend on which configuration is the baseline, so that no other can be verified
/// until it has run. A reference kernel sees the baseline's parameters; a host reference sees none.
bool verifies_against_baseline(const Job& job, Backend backend);

/// Whether the fastest wins, so that timing may stop early for a configuration far behind the best.
bool time_is_only_objective(const Job& job);

}  // namespace tutti::detail
