#include "backends/host/host_compiler.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <iterator>

#include "backends/compiler_options.h"
#include "backends/host/host_inputs.h"
#include "backends/traits.h"
#include "core/files.h"
#include "core/hash.h"
#include "core/process.h"

namespace tutti::detail {
namespace {

CommandWords piped_options(const Program& /*program*/) { return {"-fPIC", "-pipe"}; }

/// With -pipe, gfortran would send its prototypes to the assembler.
CommandWords fortran_options(const Program& /*program*/) { return {"-fPIC"}; }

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
    explicit HostCompiler(const HostTool& tool) : tool_(tool), command_(tool) {}

    Binary compile(const Program& program) override {
        const TemporaryFolder folder;
        writes_make_rules_ = !command_.system_folders().headers.empty() && (!is_fortran() || is_gnu());
        const std::string source = source_file(program);
        write_file(folder.path() + "/" + source, program.source);
        const CommandResult result = is_fortran() ? build_fortran(program, source, folder.path())
                                                  : link(program, with_rules({source}), folder.path());
        Binary binary = result.succeeded ? built(program, folder.path()) : command_.failure(result);
        command_.note_inputs(binary, program, {make_rules(program, source, folder.path()), result.output});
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

    bool is_gnu() const { return command_.version().find("GNU") != std::string::npos; }

    CommandWords with_rules(CommandWords words) const {
        if (writes_make_rules_) words.insert(words.end(), {"-MD", "-MF", "rules.d"});
        return words;
    }

    /// Empty if it is not known what the compiler read.
    std::string make_rules(const Program& program, const std::string& source,
                           const std::string& folder) const {
        // Each source overwrites the rules of the one before.
        if (writes_make_rules_ && names_further_sources(program))
            return run_tool(tool_, with_options({"-M", source}, program), folder).output;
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
        return run_tool(tool_, inputs, folder);
    }

    /// The entries are C. They are checked against the prototypes that gfortran prints for bind(C)
    /// procedures.
    CommandResult build_fortran(const Program& program, const std::string& source,
                                const std::string& folder) const {
        CommandWords arguments = with_rules({"-c", source, "-o", "source.o"});
        if (is_gnu()) arguments.insert(arguments.end(), {"-fc-prototypes", "-ffree-line-length-none"});
        CommandResult result = run_tool(tool_, with_options(arguments, program), folder);
        if (!result.succeeded) return result;
        std::string prototypes = is_gnu() ? "#include <stdint.h>\n" + result.output : "";
        for (const std::string& function : is_gnu() ? CommandWords{} : program.functions)
            prototypes += fmt::format("double {}();\n", function);
        write_file(folder + "/entries.c", prototypes + program.glue);
        result = run_tool(c_tool, {"-c", "-O2", "-fPIC", "entries.c", "-o", "entries.o"}, folder);
        if (result.succeeded) return link(program, {"source.o", "entries.o"}, folder);
        result.errors += "\nThe procedure must be bind(C), with each scalar passed by `value`.";
        return result;
    }

    const HostTool& tool_;
    ToolCommand command_;
    bool writes_make_rules_ = false;  ///< Compilers unlike GCC may refuse the options that ask for them.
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
