#pragma once

#include "backends/compiler.h"
#include "backends/host/tool_command.h"

namespace tutti::detail {

/// Compiles the kernels of a file that may also hold host code to a cubin for Program::architecture. The tool
/// outlives the compiler. Throws InputError if it does not run.
std::unique_ptr<Compiler> make_nvcc_compiler(const HostTool& nvcc);
/// The toolchain starts with the tool's program.
std::vector<CompilerIdentity> identify_nvcc(const HostTool& nvcc);

}  // namespace tutti::detail
