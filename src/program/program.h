#pragma once

#include <cstdint>
#include <memory>
#include <stop_token>
#include <string>
#include <vector>

#include "core/device_info.h"
#include "core/measurement.h"
#include "job/job.h"

namespace tutti::detail {

/// How an application is built from the packed folder in Program::source.
struct BuildRecipe {
    std::vector<std::vector<std::string>> commands;
    std::vector<std::pair<std::string, std::string>> environment;
    std::vector<std::string> keep;  ///< See Application.
};

/// All that a compiler needs, with nothing left to read from the job's folder.
struct Program {
    std::string key;  ///< Equal keys mean equal binaries: covers content, options, target and toolchain.
    Language language;
    std::string name;    ///< The file name in diagnostics.
    std::string source;  ///< With the job's headers in place of their #include lines.
    /// The bytes at the start of `source` that only include standard headers, and can be precompiled.
    std::uint32_t preamble_size = 0;
    std::string glue;  ///< The C source of the entries, for host code that is not like C.
    std::vector<std::string> options;
    std::vector<std::string> functions;  ///< One for each stage.
    std::string architecture;
    std::string toolchain;
    std::string fault;     ///< Why there is no source, such as a failed generator: a compile_error.
    bool reusable = true;  ///< False if it uses headers or libraries that the key does not cover.
    BuildRecipe recipe;
    std::string interpreter;  ///< Source::compiler, for kernels in Python. The key does not cover it.

    template <class Archive>
    void serialize(Archive& archive) {
        archive(key, language, name, source, preamble_size, glue, options, functions, architecture, toolchain,
                fault, reusable, recipe.commands, recipe.environment, recipe.keep, interpreter);
    }
};

/// A compiler's answer.
struct Binary {
    Status status = Status::ok;  ///< Or compile_error or compile_timeout.
    std::string message;
    std::string image;  ///< A cubin, an OpenCL program binary or a shared object.
    /// The symbol of each of Program::functions. In host code each is `double entry(void** arguments)`, where
    /// arguments[k] points to the stage's k-th scalar or pointer, and the result is the function's, or 0.
    std::vector<std::string> entries;
    std::vector<std::string> cooperative_entries;  ///< Those that wait for their whole grid.
    double compile_ms = 0;
    bool reusable = true;  ///< False if a later run may get another answer, so that no cache keeps it.
    /// Each file that the compiler or linker read and that the key does not cover, with its hash.
    std::vector<std::pair<std::string, std::string>> inputs;
    bool is_machine_fault = false;  ///< The failure says nothing about the program, and is never stored.

    template <class Archive>
    void serialize(Archive& archive) {
        archive(status, message, image, entries, cooperative_entries, compile_ms, reusable, inputs,
                is_machine_fault);
    }
};

enum class Role : std::uint8_t { kernel, reference, verifier };

/// Turns configurations into programs. Safe to call from several threads.
class ProgramMaker {
public:
    /// The job has its files, and outlives this object. A stop ends any generator, whose program gets a
    /// fault.
    explicit ProgramMaker(const Job& job, std::stop_token stop = {});
    ~ProgramMaker();

    /// Configurations that cannot differ in their binary get the same key. Runs the generator, if there is
    /// one. `device` gives the backend, the target and device.NAME; `toolchain` is that of the code's
    /// language.
    Program make(Role role, const NamedValues& constants, const NamedValues& configuration,
                 const DeviceModel& device, const std::string& toolchain) const;
    /// The kernel's program for people to read and keep: no #line directives, no entries and no key.
    Program stand_alone(const NamedValues& constants, const NamedValues& configuration,
                        const DeviceModel& device) const;

private:
    struct Analysis;
    std::unique_ptr<Analysis> analysis_;
};

/// The source that `role` uses on this backend: the backend's own, or else host code.
const Source& source_of(const Job& job, Role role, Backend backend);
const Code& code_of(const Job& job, Role role);
/// The symbol that calls a stage's function in host code.
std::string host_entry_name(std::size_t stage);

}  // namespace tutti::detail
