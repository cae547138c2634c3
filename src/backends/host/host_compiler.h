#pragma once

#include <vector>

#include "backends/compiler.h"
#include "backends/host/tool_command.h"

namespace tutti::detail {

extern const HostTool c_tool;
extern const HostTool cpp_tool;
extern const HostTool fortran_tool;

/// The tool outlives the compiler. Throws InputError if it does not run.
std::unique_ptr<Compiler> make_host_compiler(const HostTool& tool);
std::vector<CompilerIdentity> identify_host_compiler(const HostTool& tool);

}  // namespace tutti::detail
