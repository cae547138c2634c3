#include "backends/cuda/nvcc_compiler.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <filesystem>
#include <set>
#include <sstream>

#include "backends/compiler_options.h"
#include "backends/cuda/ptx.h"
#include "backends/cuda/toolkit_fit.h"
#include "core/files.h"
#include "job/document.h"

namespace tutti::detail {
namespace {

std::string entry_pointer(std::size_t stage) { return fmt::format("tutti_entry_{}", stage); }

/// A pointer to each function instantiates it, keeps it even if it is static, and shows its symbol in the
/// PTX.
std::string with_entry_pointers(const Program& program) {
    std::string source = program.source + "\n\n#line 1 \"<the job's function>\"\n";
    for (std::size_t k = 0; k < program.functions.size(); ++k) {
        const std::string& function = program.functions[k];
        source += fmt::format("__device__ void* {} = (void*){}{};\n", entry_pointer(k),
                              function.starts_with('&') ? "" : "&", function);
    }
    return source;
}

/// The kernel that a stage's pointer names; empty if it is no kernel. The pointer is made null, so that
/// nothing takes the kernel's address.
std::string take_entry(std::string& ptx, std::size_t stage) {
    const std::string start = " " + entry_pointer(stage) + " = ";
    const std::size_t at = ptx.find(start);
    if (at == std::string::npos) return "";
    const std::size_t first = at + start.size();
    std::string symbol = ptx.substr(first, ptx.find(';', first) - first);
    ptx.replace(first, symbol.size(), "0");
    return ptx.find(".entry " + symbol + "(") == std::string::npos ? "" : symbol;
}

struct NvccOptions {
    explicit NvccOptions(const Program& program) {
        for (const std::string& option : program.options) {
            if (option.starts_with("-D")) {
                std::string macro = option.substr(2);
                const std::size_t equals = macro.find('=');
                macros +=
                    fmt::format("#define {}\n",
                                equals == std::string::npos ? macro + " 1" : macro.replace(equals, 1, " "));
            } else if (option.starts_with("-U")) {
                macros += fmt::format("#undef {}\n", option.substr(2));
            } else {
                words.push_back(option);
            }
        }
        if (!has_option(program, {"-arch", "--gpu-architecture", "-gencode", "--generate-code"}))
            words.push_back("-arch=" + program.architecture);
    }

    CommandWords after(CommandWords first) const {
        first.insert(first.end(), words.begin(), words.end());
        return first;
    }

    /// As a header, since nvcc splits an option at its commas and passes it through a shell.
    std::string macros;
    CommandWords words;
};

class NvccCompiler final : public Compiler {
public:
    explicit NvccCompiler(const HostTool& tool) : tool_(tool), command_(tool) {}

    Binary compile(const Program& program) override {
        const TemporaryFolder folder;
        const NvccOptions options(program);
        const CommandResult result = make_ptx(program, options, folder.path());
        Binary binary =
            result.succeeded ? assemble(program, options, folder.path()) : command_.failure(result);
        const std::string rules = folder.path() + "/rules.d";
        command_.note_inputs(binary, program, {std::filesystem::exists(rules) ? read_file(rules) : ""});
        return binary;
    }

    std::string assembly(const Program& program) override {
        const TemporaryFolder folder;
        const CommandResult result = make_ptx(program, NvccOptions(program), folder.path());
        if (!result.succeeded) throw std::runtime_error(command_.failure(result).message);
        return read_file(folder.path() + "/source.ptx");
    }

private:
    CommandResult make_ptx(const Program& program, const NvccOptions& options,
                           const std::string& folder) const {
        write_file(folder + "/source.cu", with_entry_pointers(program));
        write_file(folder + "/options.h", options.macros);
        // nvcc's own -MD would preprocess the file a second time, for the host.
        return run_tool(tool_,
                        options.after({"-ptx", "source.cu", "-o", "source.ptx", "-Xcompiler",
                                       "-imacros,options.h,-MD,-MF,rules.d"}),
                        folder);
    }

    /// Only the job's kernels: the file's others take time, and may not even fit with these parameters.
    Binary assemble(const Program& program, const NvccOptions& options, const std::string& folder) const {
        std::string ptx = read_file(folder + "/source.ptx");
        Binary binary;
        for (std::size_t k = 0; k < program.functions.size(); ++k) {
            binary.entries.push_back(take_entry(ptx, k));
            if (!binary.entries.back().empty()) continue;
            return {Status::compile_error,
                    fmt::format("<the job's function>({}): error: {} is not a __global__ function", k + 1,
                                program.functions[k])};
        }
        binary.cooperative_entries = cuda::grid_syncing_entries(ptx, binary.entries);
        // A probe names no function, but ptxas would take that for all of them.
        const std::set<std::string> distinct(binary.entries.begin(), binary.entries.end());
        if (distinct.empty()) ptx += "\n.entry tutti_nothing() { ret; }\n";
        const std::string entries =
            distinct.empty() ? "tutti_nothing" : join({distinct.begin(), distinct.end()}, ",");
        write_file(folder + "/kernels.ptx", ptx);
        const CommandResult result = run_tool(
            tool_, options.after({"-cubin", "kernels.ptx", "-o", "kernels.cubin", "--entries", entries}),
            folder);
        if (!result.succeeded) return command_.failure(result);
        binary.image = read_file(folder + "/kernels.cubin");
        return binary;
    }

    const HostTool& tool_;
    ToolCommand command_;
};

/// The first number in the text; 0 if there is none.
int first_number(std::string_view text) {
    text.remove_prefix(std::min(text.find_first_of("0123456789"), text.size()));
    int number = 0;
    std::from_chars(text.data(), text.data() + text.size(), number);
    return number;
}

}  // namespace

std::unique_ptr<Compiler> make_nvcc_compiler(const HostTool& nvcc) {
    return std::make_unique<NvccCompiler>(nvcc);
}

std::vector<CompilerIdentity> identify_nvcc(const HostTool& nvcc) {
    const std::string version = host_version(nvcc);
    if (!version.starts_with(nvcc.program)) return {};
    std::vector<int> capabilities;
    std::istringstream targets(run_tool(nvcc, {"--list-gpu-code"}).output);
    for (std::string target; targets >> target;) capabilities.push_back(first_number(target));
    const auto objection = [version, capabilities](const DeviceModel& model) {
        return toolkit_objection(version, first_number(version), capabilities, model);
    };
    // It preprocesses the source, and brings the C++ library.
    const HostTool host_compiler{.variable = "NVCC_CCBIN", .program = "gcc"};
    return {{version, fmt::format("{}, with {}", version, host_version(host_compiler)), objection}};
}

}  // namespace tutti::detail
