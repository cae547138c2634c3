#pragma once

#include <string>
#include <vector>

#include "program/flatten.h"
#include "program/program.h"

namespace tutti::detail {

/// How the "file" begins that diagnostics name for the call of a host function.
inline constexpr std::string_view host_call_name = "<the job's call";

/// The source of Binary::entries for host code: C++ if it has templates, otherwise C. `words` are the job's,
/// and `scope` gives the arguments their types.
std::string host_entries(const Job& job, Role role, const Program& program, const pp::WordSet& words,
                         const Scope& scope);

}  // namespace tutti::detail
