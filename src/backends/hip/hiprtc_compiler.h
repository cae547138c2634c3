#pragma once

#include "backends/compiler.h"

namespace tutti::detail::hip {

/// Compiles to a code object for Program::architecture, with no GPU. Throws InputError if hiprtc is missing.
std::unique_ptr<Compiler> make_hiprtc_compiler();
/// None if it is missing.
std::vector<CompilerIdentity> identify_hiprtc();

}  // namespace tutti::detail::hip
