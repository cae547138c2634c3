#pragma once

#include <string>

#include "job/job.h"

namespace tutti::detail {

/// What `tutti check` finds for one backend.
struct CheckResult {
    enum class Verdict : std::uint8_t { compiles, fails, no_compiler };
    Verdict verdict;
    std::string message;    ///< One line; or, if it fails, the compiler's message too.
    std::string resources;  ///< "uses 32 registers ...", or empty if nobody tells.
};

/// Prints nothing, and throws InputError for a fault of the job. `chosen` parameters replace the baseline's.
CheckResult check_job(Job job, Backend backend, const std::string& architecture = "",
                      const NamedValues& chosen = {});

}  // namespace tutti::detail
