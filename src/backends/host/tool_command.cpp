#include "backends/host/tool_command.h"

#include <fmt/core.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <iterator>
#include <sstream>

#include "backends/outside_headers.h"
#include "backends/traits.h"
#include "core/error.h"
#include "core/files.h"

namespace tutti::detail {
namespace {

constexpr double for_ever = -1;
/// The first error must survive the cascade that follows it.
constexpr std::size_t kept_errors = 1 << 26;

CommandResult run_host_tool(CommandWords command, const CommandWords& arguments, const std::string& folder,
                            double seconds, Variables environment = {}) {
    environment.emplace_back("LC_ALL", "C");
    command.insert(command.end(), arguments.begin(), arguments.end());
    return run_command({.command = std::move(command),
                        .environment = std::move(environment),
                        .folder = folder,
                        .share_group = true,
                        .kept_errors = kept_errors},
                       seconds);
}

/// Only a diagnostic about the source is sure to come again; a missing header or a full disk may not.
bool blames_the_source(const std::string& errors) {
    const auto has = [&](std::string_view text) { return errors.find(text) != std::string::npos; };
    return (has(": error") || has("\nError") || has("ptxas error")) && !has("atal error") &&
           !has("Fatal Error") && !has("internal compiler error") && !has("collect2") &&
           !has("linker command") && !has("No such file") && !has("no such file") && !has("error: unable to");
}

std::string ask_for_folders(const HostTool& tool) {
    const TemporaryFolder folder;
    const std::string empty = "empty" + std::filesystem::path(tool.source_file).extension().string();
    write_file(folder.path() + "/" + empty, "");
    Variables unset;
    for (const std::string& name : search_variables()) unset.emplace_back(name, "");
    const CommandWords verbose = tool.calls != nullptr ? CommandWords{"-E", empty, "-Xcompiler", "-v"}
                                                       : CommandWords{"-E", empty, "-v"};
    const CommandWords linker = host_command(tool.calls != nullptr ? *tool.calls : tool);
    return run_host_tool(host_command(tool), verbose, folder.path(), for_ever, unset).errors + "\n" +
           run_host_tool(linker, {"-print-search-dirs"}, folder.path(), for_ever, unset).output;
}

}  // namespace

CommandWords host_command(const HostTool& tool) {
    const char* chosen = std::getenv(tool.variable);
    std::istringstream text(chosen == nullptr ? "" : chosen);
    CommandWords words{std::istream_iterator<std::string>(text), {}};
    if (words.empty()) return {tool.program};
    if (text.str().find('/') != std::string::npos && ::access(chosen, X_OK) == 0) words = {chosen};
    if (words[0].find('/') != std::string::npos) words[0] = std::filesystem::absolute(words[0]);
    return words;
}

std::string line_starting(const std::string& text, std::string_view start) {
    const std::size_t at = text.find(start);
    return at == std::string::npos ? "" : text.substr(at, text.find('\n', at) - at);
}

std::string host_version(const HostTool& tool) {
    constexpr double patience_seconds = 60;
    const CommandResult result = run_host_tool(host_command(tool), {"--version"}, "", patience_seconds);
    if (!result.succeeded) return "";
    const std::string release =
        tool.version_start != nullptr ? line_starting(result.output, tool.version_start) : "";
    if (!release.empty()) return fmt::format("{} {}", tool.program, release);
    return result.output.empty() ? host_command(tool)[0] : line_starting(result.output, "");
}

CommandResult run_tool(const HostTool& tool, const CommandWords& arguments, const std::string& folder) {
    return run_host_tool(host_command(tool), arguments, folder, for_ever);
}

ToolCommand::ToolCommand(const HostTool& tool) : tool_(tool), version_(host_version(tool)) {
    if (!version_.empty()) return;
    throw InputError(fmt::format("the compiler '{}' does not run here; install it, or name another in {}",
                                 host_command(tool)[0], tool.variable));
}

const SystemFolders& ToolCommand::system_folders() {
    return system_ ? *system_ : system_.emplace(ask_for_folders(tool_));
}

Binary ToolCommand::failure(const CommandResult& result) const {
    return {.status = Status::compile_error,
            .message = result.errors.empty() ? fmt::format("{} {}", host_command(tool_)[0], result.ending)
                                             : result.errors,
            .reusable = blames_the_source(result.errors)};
}

void ToolCommand::note_inputs(Binary& binary, const Program& program, const ToolReports& reports) {
    add_inputs(binary, host_compiler_inputs(program, reports, system_folders(), tool_.header_variable));
    for (const char* name : tool_.option_variables) {
        if (name != nullptr) add_inputs(binary, {CompilerInput{.names = {name}}});
    }
    if (reports.make_rules.empty()) binary.reusable = false;
}

}  // namespace tutti::detail
