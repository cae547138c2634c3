#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "core/device_info.h"
#include "core/measurement.h"
#include "job/job.h"

namespace tutti {

/// All that a compiler needs, with nothing left to read from the job's folder.
struct Program {
    std::string key;  ///< Equal keys mean equal binaries: covers content, options, target and toolchain.
    Language language = Language::cuda;
    std::string name;  ///< The file name in diagnostics.
    std::string source;
    std::map<std::string, std::string> headers;
    std::vector<std::string> options;
    std::vector<std::string> functions;  ///< One for each stage.
    std::string architecture;
    std::string toolchain;
    std::string fault;  ///< Why there is no source, such as a failed generator: a compile_error.

    template <class Archive>
    void serialize(Archive& archive) {
        archive(key, language, name, source, headers, options, functions, architecture, toolchain, fault);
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
    double compile_ms = 0;

    template <class Archive>
    void serialize(Archive& archive) {
        archive(status, message, image, entries, compile_ms);
    }
};

enum class Role : std::uint8_t { kernel, reference, verifier };

/// Turns configurations into programs. Safe to call from several threads.
class ProgramMaker {
public:
    /// The job has its files, and outlives this object.
    explicit ProgramMaker(const Job& job);
    ~ProgramMaker();

    /// Configurations that cannot differ in their binary get the same key. Runs the generator, if there is
    /// one. `device` gives the backend, the target and device.NAME; `toolchain` is that of the code's
    /// language.
    Program make(Role role, const NamedValues& constants, const NamedValues& configuration,
                 const DeviceModel& device, const std::string& toolchain) const;

private:
    struct Analysis;
    std::unique_ptr<Analysis> analysis_;
};

/// The source that `role` uses on this backend: the backend's own, or else host code.
const Source& source_of(const Job& job, Role role, Backend backend);
const Code& code_of(const Job& job, Role role);

}  // namespace tutti
