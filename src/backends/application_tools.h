#pragma once

#include "backends/compiler.h"
#include "job/job.h"

namespace tutti::detail {

/// What an application's build would use on this machine, as far as the job shows: the compilers that it
/// mentions or has sources for, the variables that build tools read, and the processor.
CompilerIdentity identify_build_tools(const Job& job);

}  // namespace tutti::detail
