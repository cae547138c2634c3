#pragma once

#include <memory>
#include <optional>
#include <string>

#include "program/program.h"

namespace tutti::detail {

/// Runs in a compile process. What the user's code does wrong is a failed Binary, never an exception.
class Compiler {
public:
    virtual ~Compiler() = default;
    virtual Binary compile(const Program& program) = 0;
};

/// Throws InputError if this build or this machine lacks the language's compiler.
std::unique_ptr<Compiler> make_compiler(Language language);

struct CompilerIdentity {
    std::string compiler;  ///< See DeviceInfo.
    std::string toolchain;
};

/// Nothing if the compiler is missing, or if the language compiles through the driver.
std::optional<CompilerIdentity> identify_compiler(Language language);

}  // namespace tutti::detail
