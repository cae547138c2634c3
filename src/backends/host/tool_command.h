#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "backends/host/host_inputs.h"
#include "core/process.h"
#include "program/program.h"

namespace tutti::detail {

/// A compiler that is run as a command.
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

using CommandWords = std::vector<std::string>;

/// The tool's variable holds a path, or a command such as "ccache gcc".
CommandWords host_command(const HostTool& tool);
/// Empty if the tool does not run.
std::string host_version(const HostTool& tool);
/// With no time limit, since the pool keeps the time.
CommandResult run_tool(const HostTool& tool, const CommandWords& arguments, const std::string& folder = {});
/// The first line, or the rest of one, that starts so.
std::string line_starting(const std::string& text, std::string_view start);

/// What every compiler needs that runs such a tool.
class ToolCommand {
public:
    /// The tool outlives this object. Throws InputError if it does not run.
    explicit ToolCommand(const HostTool& tool);

    const std::string& version() const { return version_; }
    /// Asked for once.
    const SystemFolders& system_folders();
    Binary failure(const CommandResult& result) const;
    /// Gives the binary its inputs. Without make rules they are unknown, and it is not reusable.
    void note_inputs(Binary& binary, const Program& program, const ToolReports& reports);

private:
    const HostTool& tool_;
    std::string version_;
    std::optional<SystemFolders> system_;
};

}  // namespace tutti::detail
