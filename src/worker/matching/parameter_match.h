#pragma once

#include <functional>

#include "program/survey.h"
#include "worker/matching/argument_match.h"

namespace tutti::detail {

/// The compiler's message about a program; nothing if there is no compiler to ask.
using AskCompiler = std::function<std::optional<std::string>(const Program&)>;

/// The parameters that the source redefines. `surveys` are of several configurations, the baseline first.
Mismatches overridden_parameters(const Job& job, const std::vector<Survey>& surveys, const AskCompiler& ask);

/// The parameters that change nothing. `words` are those of the kernel's files.
Mismatches unused_parameters(const Job& job, const std::vector<Survey>& surveys,
                             const std::set<std::string>& words);

}  // namespace tutti::detail
