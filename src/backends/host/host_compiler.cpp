#include "backends/host/host_compiler.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <iterator>
#include <sstream>

#include "backends/compiler_options.h"
#include "core/files.h"
#include "core/hash.h"
#include "core/process.h"

namespace tutti::detail {
namespace {

using CommandWords = std::vector<std::string>;

CommandWords piped_options(const Program& /*program*/) { return {"-fPIC", "-pipe"}; }

/// With -pipe, gfortran would send its prototypes to the assembler.
CommandWords fortran_options(const Program& /*program*/) { return {"-fPIC"}; }

/// The variable holds a path, or a command such as "ccache gcc".
CommandWords host_command(const HostTool& tool) {
    const char* chosen = std::getenv(tool.variable);
    std::istringstream text(chosen == nullptr ? "" : chosen);
    CommandWords words{std::istream_iterator<std::string>(text), {}};
    if (words.empty()) return {tool.program};
    if (text.str().find('/') != std::string::npos && ::access(chosen, X_OK) == 0) words = {chosen};
    if (words[0].find('/') != std::string::npos) words[0] = std::filesystem::absolute(words[0]);
    return words;
}

CommandResult run_host_tool(CommandWords command, const CommandWords& arguments, const std::string& folder,
                            double seconds) {
    command.insert(command.end(), arguments.begin(), arguments.end());
    const ChildSetup setup{.command = std::move(command),
                           .environment = {{"LC_ALL", "C"}},
                           .folder = folder,
                           .share_group = true};
    CommandResult result = run_command(setup, seconds);
    // The tool or one of its own children may have been killed from outside, as when memory runs short.
    const bool was_killed = !result.succeeded && !result.timed_out &&
                            (result.ending + result.errors).find("signal") != std::string::npos;
    if (was_killed) result = run_command(setup, seconds);
    return result;
}

std::string line_starting(const std::string& text, std::string_view start) {
    const std::size_t at = text.find(start);
    return at == std::string::npos ? "" : text.substr(at, text.find('\n', at) - at);
}

/// Empty if the compiler does not run.
std::string host_version(const HostTool& tool) {
    constexpr double patience_seconds = 60;
    const CommandResult result = run_host_tool(host_command(tool), {"--version"}, "", patience_seconds);
    if (!result.succeeded) return "";
    const std::string release =
        tool.version_start != nullptr ? line_starting(result.output, tool.version_start) : "";
    if (!release.empty()) return fmt::format("{} {}", tool.program, release);
    return result.output.empty() ? host_command(tool)[0] : line_starting(result.output, "");
}

/// What -march=native depends on, for x86 and for Arm.
std::string processor_hash() {
    const std::string facts = "\n" + read_file("/proc/cpuinfo");
    Hasher hasher;
    for (const char* field :
         {"model name", "flags", "cache size", "Features", "CPU implementer", "CPU part"}) {
        hasher.add(line_starting(facts, field));
    }
    return hasher.digest();
}

/// Only a diagnostic about the source is sure to come again; a missing header or a full disk may not.
bool blames_the_source(const std::string& errors) {
    const auto has = [&](std::string_view text) { return errors.find(text) != std::string::npos; };
    return (has(": error") || has("\nError") || has("ptxas error")) && !has("atal error") &&
           !has("Fatal Error") && !has("internal compiler error") && !has("collect2") &&
           !has("linker command");
}

class HostCompiler final : public Compiler {
public:
    explicit HostCompiler(const HostTool& tool)
        : tool_(tool), command_(host_command(tool)), version_(host_version(tool)) {
        if (!version_.empty()) return;
        throw InputError(fmt::format("the compiler '{}' does not run here; install it, or name another in {}",
                                     command_[0], tool.variable));
    }

    Binary compile(const Program& program) override {
        const TemporaryFolder folder;
        const std::string source = source_file(program);
        write_file(folder.path() + "/" + source, program.source);
        const CommandResult result = is_fortran() ? build_fortran(program, source, folder.path())
                                                  : link(program, {source}, folder.path());
        if (!result.succeeded) {
            return {.status = Status::compile_error,
                    .message = result.errors.empty() ? fmt::format("{} {}", command_[0], result.ending)
                                                     : result.errors,
                    .reusable = blames_the_source(result.errors)};
        }
        Binary binary{.image = read_file(folder.path() + "/program.so")};
        for (std::size_t k = 0; k < program.functions.size(); ++k)
            binary.entries.push_back(host_entry_name(k));
        return binary;
    }

private:
    bool is_fortran() const { return &tool_ == &fortran_tool; }

    std::string source_file(const Program& program) const {
        const std::string extension = std::filesystem::path(program.name).extension();
        const bool is_fixed_form =
            is_fortran() && (extension == ".f" || extension == ".F" || extension == ".for");
        return is_fixed_form ? "source.F" : tool_.source_file;
    }

    /// The job's options come last, so that they override these, and so that libraries follow what uses them.
    CommandWords with_options(CommandWords words, const Program& program) const {
        if (!has_option(program, {"-O", "--optimize"})) words.emplace_back("-O2");
        std::ranges::move(tool_.options(program), std::back_inserter(words));
        words.insert(words.end(), program.options.begin(), program.options.end());
        return words;
    }

    /// -Bsymbolic keeps a function named like one of the C library's, such as `step`, from calling that one.
    CommandResult link(const Program& program, CommandWords inputs, const std::string& folder) const {
        inputs.insert(inputs.end(), {"-shared", "-o", "program.so", "-Xlinker", "-Bsymbolic", "-Xlinker",
                                     "--no-undefined"});
        inputs = with_options(std::move(inputs), program);
        inputs.emplace_back("-lm");
        return run_host_tool(command_, inputs, folder, for_ever);
    }

    /// The entries are C. They are checked against the prototypes that gfortran prints for bind(C)
    /// procedures.
    CommandResult build_fortran(const Program& program, const std::string& source,
                                const std::string& folder) const {
        CommandWords arguments{"-c", source, "-o", "source.o"};
        const bool is_gnu = version_.find("GNU") != std::string::npos;
        if (is_gnu) arguments.insert(arguments.end(), {"-fc-prototypes", "-ffree-line-length-none"});
        CommandResult result = run_host_tool(command_, with_options(arguments, program), folder, for_ever);
        if (!result.succeeded) return result;
        std::string prototypes = is_gnu ? "#include <stdint.h>\n" + result.output : "";
        for (const std::string& function : is_gnu ? CommandWords{} : program.functions)
            prototypes += fmt::format("double {}();\n", function);
        write_file(folder + "/entries.c", prototypes + program.glue);
        result = run_host_tool(host_command(c_tool), {"-c", "-O2", "-fPIC", "entries.c", "-o", "entries.o"},
                               folder, for_ever);
        if (result.succeeded) return link(program, {"source.o", "entries.o"}, folder);
        result.errors += "\nThe procedure must be bind(C), with each scalar passed by `value`.";
        return result;
    }

    /// The pool keeps the time.
    static constexpr double for_ever = -1;

    const HostTool& tool_;
    CommandWords command_;
    std::string version_;
};

}  // namespace

const HostTool c_tool{"CC", "cc", "source.c", piped_options};
const HostTool cpp_tool{"CXX", "c++", "source.cpp", piped_options};
const HostTool fortran_tool{"FC", "gfortran", "source.F90", fortran_options};

std::unique_ptr<Compiler> make_host_compiler(const HostTool& tool) {
    return std::make_unique<HostCompiler>(tool);
}

std::optional<CompilerIdentity> identify_host_compiler(const HostTool& tool) {
    const std::string version = host_version(tool);
    if (version.empty()) return std::nullopt;
    Hasher details;
    details.add(processor_hash());
    for (const std::string& word : host_command(tool)) details.add(word);
    if (tool.calls != nullptr) details.add(host_version(*tool.calls));
    return CompilerIdentity{version, fmt::format("{} {} {}", tool.variable, version, details.digest())};
}

}  // namespace tutti::detail
