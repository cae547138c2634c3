#include "backends/host/host_compiler.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <iterator>
#include <optional>
#include <sstream>

#include "backends/compiler_options.h"
#include "backends/host/host_inputs.h"
#include "backends/outside_headers.h"
#include "backends/traits.h"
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
                            double seconds, Variables environment = {}) {
    environment.emplace_back("LC_ALL", "C");
    command.insert(command.end(), arguments.begin(), arguments.end());
    return run_command({.command = std::move(command),
                        .environment = std::move(environment),
                        .folder = folder,
                        .share_group = true},
                       seconds);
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
           !has("linker command") && !has("No such file") && !has("no such file") && !has("error: unable to");
}

bool names_further_sources(const Program& program) {
    return std::ranges::any_of(program.options, [](const std::string& option) {
        const std::string extension = std::filesystem::path(option).extension();
        const auto is_source = [&](const LanguageTraits& traits) {
            return std::ranges::count(traits.extensions, extension) > 0;
        };
        return option.starts_with('@') ||
               (option.starts_with('/') && (extension == ".S" || !all_languages(is_source).empty()));
    });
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
        if (!system_) system_.emplace(ask_for_folders(folder.path()));
        const std::string source = source_file(program);
        write_file(folder.path() + "/" + source, program.source);
        const CommandResult result = is_fortran() ? build_fortran(program, source, folder.path())
                                                  : link(program, with_rules({source}), folder.path());
        Binary binary = result.succeeded ? built(program, folder.path()) : failure(result);
        const ToolReports reports{make_rules(program, source, folder.path()), result.output};
        add_inputs(binary, host_compiler_inputs(program, reports, *system_, tool_.header_variable));
        for (const char* name : tool_.option_variables) {
            if (name != nullptr) add_inputs(binary, {CompilerInput{.names = {name}}});
        }
        if (reports.make_rules.empty()) binary.reusable = false;
        return binary;
    }

private:
    bool is_fortran() const { return &tool_ == &fortran_tool; }

    static Binary built(const Program& program, const std::string& folder) {
        Binary binary{.image = read_file(folder + "/program.so")};
        for (std::size_t k = 0; k < program.functions.size(); ++k)
            binary.entries.push_back(host_entry_name(k));
        return binary;
    }

    Binary failure(const CommandResult& result) const {
        return {.status = Status::compile_error,
                .message =
                    result.errors.empty() ? fmt::format("{} {}", command_[0], result.ending) : result.errors,
                .reusable = blames_the_source(result.errors)};
    }

    std::string ask_for_folders(const std::string& folder) const {
        const std::string empty = "empty" + std::filesystem::path(tool_.source_file).extension().string();
        write_file(folder + "/" + empty, "");
        Variables unset;
        for (const std::string& name : search_variables()) unset.emplace_back(name, "");
        const CommandWords verbose = tool_.calls != nullptr ? CommandWords{"-E", empty, "-Xcompiler", "-v"}
                                                            : CommandWords{"-E", empty, "-v"};
        const CommandWords linker = tool_.calls != nullptr ? host_command(*tool_.calls) : command_;
        return run_host_tool(command_, verbose, folder, for_ever, unset).errors + "\n" +
               run_host_tool(linker, {"-print-search-dirs"}, folder, for_ever, unset).output;
    }

    /// Other compilers may refuse the options that ask for them.
    bool writes_make_rules() const {
        return system_ && !system_->headers.empty() && (!is_fortran() || is_gnu());
    }
    bool is_gnu() const { return version_.find("GNU") != std::string::npos; }

    CommandWords with_rules(CommandWords words) const {
        if (writes_make_rules()) words.insert(words.end(), {"-MD", "-MF", "rules.d"});
        return words;
    }

    /// Empty if it is not known what the compiler read.
    std::string make_rules(const Program& program, const std::string& source,
                           const std::string& folder) const {
        // Each source overwrites the rules of the one before.
        if (writes_make_rules() && names_further_sources(program))
            return run_host_tool(command_, with_options({"-M", source}, program), folder, for_ever).output;
        return std::filesystem::exists(folder + "/rules.d") ? read_file(folder + "/rules.d") : "";
    }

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
                                     "--no-undefined", "-Xlinker", "--trace"});
        inputs = with_options(std::move(inputs), program);
        inputs.emplace_back("-lm");
        return run_host_tool(command_, inputs, folder, for_ever);
    }

    /// The entries are C. They are checked against the prototypes that gfortran prints for bind(C)
    /// procedures.
    CommandResult build_fortran(const Program& program, const std::string& source,
                                const std::string& folder) const {
        CommandWords arguments = with_rules({"-c", source, "-o", "source.o"});
        if (is_gnu()) arguments.insert(arguments.end(), {"-fc-prototypes", "-ffree-line-length-none"});
        CommandResult result = run_host_tool(command_, with_options(arguments, program), folder, for_ever);
        if (!result.succeeded) return result;
        std::string prototypes = is_gnu() ? "#include <stdint.h>\n" + result.output : "";
        for (const std::string& function : is_gnu() ? CommandWords{} : program.functions)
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
    std::optional<SystemFolders> system_;
};

}  // namespace

const HostTool c_tool{.variable = "CC",
                      .program = "cc",
                      .source_file = "source.c",
                      .options = piped_options,
                      .header_variable = "C_INCLUDE_PATH"};
const HostTool cpp_tool{"CXX", "c++", "source.cpp", piped_options};
const HostTool fortran_tool{.variable = "FC",
                            .program = "gfortran",
                            .source_file = "source.F90",
                            .options = fortran_options,
                            .header_variable = "C_INCLUDE_PATH"};

std::unique_ptr<Compiler> make_host_compiler(const HostTool& tool) {
    return std::make_unique<HostCompiler>(tool);
}

std::vector<CompilerIdentity> identify_host_compiler(const HostTool& tool) {
    const std::string version = host_version(tool);
    if (version.empty()) return {};
    Hasher details;
    details.add(processor_hash());
    for (const std::string& word : host_command(tool)) details.add(word);
    if (tool.calls != nullptr) details.add(host_version(*tool.calls));
    return {{version, fmt::format("{} {} {}", tool.variable, version, details.digest())}};
}

}  // namespace tutti::detail
