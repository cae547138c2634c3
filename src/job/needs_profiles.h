#pragma once

#include "job/job.h"

namespace tutti::detail {

/// Whether a metric or an objective names a part of the profile, so that every configuration needs one.
bool needs_profiles(const Job& job);

}  // namespace tutti::detail
