#pragma once

#include <string>
#include <vector>

#include "compute/computation.h"

namespace tutti::detail::compute {

/// Raise it whenever a configuration would get other code, so that stored times are not taken for its own.
inline constexpr int generator_version = 1;

/// What makes an ordinary job of some formulas. Its texts are expressions of constants and parameters.
struct Tunable {
    struct Launch {
        std::string function;  ///< A template.
        std::string blocks;
        std::string threads;
        std::string condition;  ///< Empty if it always runs.
        std::vector<std::string> arguments;
    };
    struct Scratch {
        std::string name;
        ElementType type;
        std::string size;
    };

    std::vector<Parameter> parameters;
    NamedValues baseline;
    std::vector<std::string> restrictions;
    /// These leave out what is slow at some size, though it would be right.
    std::vector<std::string> advice;
    std::vector<Launch> launches;
    std::vector<Scratch> scratch;
};

/// Checks the formulas. Only the baseline depends on the `problem`.
Tunable tunable_of(const Computation& computation, const Scope& problem);

/// The kernels of one configuration, for every language that has the prelude. The sizes are compiled in.
std::string kernel_source(const Computation& computation, const Scope& configuration);

}  // namespace tutti::detail::compute
