#pragma once

#include <string>
#include <vector>

#include "program/compiler_inputs.h"

namespace tutti::detail {

/// Where a compiler looks with no help from options or the environment.
struct SystemFolders {
    /// From what preprocessing with -v prints.
    explicit SystemFolders(const std::string& verbose_output);

    std::vector<std::string> headers;  ///< Empty if the compiler is not like GCC.
    std::vector<std::string> libraries;
};

/// What the tools said while they built one program.
struct ToolReports {
    std::string make_rules;    ///< From -M or -MD.
    std::string linker_trace;  ///< From --trace.
};

/// The variables that list folders for a host compiler to search.
const std::vector<std::string>& search_variables();

/// Each file that was read, outside TMPDIR. `header_variable` is the language's own, such as C_INCLUDE_PATH.
std::vector<CompilerInput> host_compiler_inputs(const Program& program, const ToolReports& reports,
                                                const SystemFolders& system,
                                                const std::string& header_variable);

}  // namespace tutti::detail
