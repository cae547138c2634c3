#pragma once

#include "backends/compiler.h"

namespace tutti {

/// Builds shared objects with $CC, $CXX, $FC or $CUDACXX. Throws InputError if that compiler does not run.
std::unique_ptr<Compiler> make_host_compiler(Language language);
std::optional<CompilerIdentity> identify_host_compiler(Language language);

}  // namespace tutti
