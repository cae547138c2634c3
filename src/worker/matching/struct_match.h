#pragma once

#include <functional>

#include "worker/matching/argument_match.h"

namespace tutti::detail {

/// Asks the compiler how it lays out each struct that the kernels take, and compares that with the job's
/// types. Compiles nothing if the job passes no struct.
Mismatches struct_mismatches(const Job& job, const Code& code, const Program& program, const Scope& scope,
                             const KernelSignatures& signatures,
                             const std::function<Binary(Program)>& compile);

}  // namespace tutti::detail
