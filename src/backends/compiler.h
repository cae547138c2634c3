#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "program/program.h"

namespace tutti::detail {

/// Runs in a compile process. What the user's code does wrong is a failed Binary, never an exception.
class Compiler {
public:
    virtual ~Compiler() = default;
    virtual Binary compile(const Program& program) = 0;
    /// The text that it turns into machine code, such as PTX. Empty if there is none.
    virtual std::string assembly(const Program& /*program*/) { return {}; }
    /// The files for the backend's disassembler that an image of this compiler holds.
    virtual std::vector<std::string> machine_code(const std::string& image) { return {image}; }
};

/// Throws InputError if this build or this machine lacks the language's compiler. Of several versions it
/// takes the one with that toolchain, or else the preferred one.
std::unique_ptr<Compiler> make_compiler(Language language, const std::string& toolchain = {});

struct CompilerIdentity {
    std::string compiler;  ///< See DeviceInfo.
    std::string toolchain;
    /// Why it cannot compile for that model; empty if it can. Null if it serves every model.
    std::function<std::string(const DeviceModel&)> objection;

    std::string objection_to(const DeviceModel& model) const { return objection ? objection(model) : ""; }
};

/// Every version on this machine, the preferred one first. None if the language compiles through the driver.
/// `name` is Source::compiler.
std::vector<CompilerIdentity> identify_compilers(Language language, const std::string& name = {});

/// The preferred one of those that serve the model, or else of all.
std::optional<CompilerIdentity> identify_compiler(Language language, const DeviceModel* model = nullptr,
                                                  const std::string& name = {});

}  // namespace tutti::detail
