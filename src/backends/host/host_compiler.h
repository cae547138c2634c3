#pragma once

#include <array>
#include <string>
#include <vector>

#include "backends/compiler.h"

namespace tutti::detail {

/// A command that builds shared objects.
struct HostTool {
    const char* variable;  ///< Names another command in its place.
    const char* program;
    const char* source_file;
    /// Those that ask for position-independent code and choose the target.
    std::vector<std::string> (*options)(const Program& program);
    /// How the line of --version that tells the version starts, if it is not the first.
    const char* version_start = nullptr;
    const HostTool* calls = nullptr;  ///< Another tool that it runs, and whose version then matters too.
    std::array<const char*, 3> option_variables{};  ///< It takes further options from these.
    const char* header_variable = "CPLUS_INCLUDE_PATH";
};

extern const HostTool c_tool;
extern const HostTool cpp_tool;
extern const HostTool fortran_tool;

/// The tool outlives the compiler. Throws InputError if it does not run.
std::unique_ptr<Compiler> make_host_compiler(const HostTool& tool);
std::vector<CompilerIdentity> identify_host_compiler(const HostTool& tool);

}  // namespace tutti::detail
