#pragma once

#include "backends/compiler.h"

namespace tutti::detail {

/// Compiles Program::source, which has its headers inlined, on a local device with Program::toolchain.
std::unique_ptr<Compiler> make_opencl_compiler();

}  // namespace tutti::detail
