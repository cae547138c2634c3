#pragma once

#include "job/job.h"

namespace tutti::detail {

/// Applies Job::restructure to a bundled job: rewrites its kernel, adds the parameters, and makes the
/// untouched kernel the reference. Does nothing if no technique is asked for.
void restructure(Job& job);

}  // namespace tutti::detail
