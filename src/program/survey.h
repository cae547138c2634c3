#pragma once

#include <memory>
#include <set>
#include <stop_token>
#include <string>
#include <vector>

#include "program/program.h"

namespace tutti::detail {

/// A #define of a parameter's name, which replaces the value that tutti gave it.
struct Override {
    std::string parameter;
    Origin origin;
    std::string value;
    bool is_certain = true;    ///< False in a branch that only the compiler can decide.
    bool follows_use = false;  ///< Code before it has the parameter's own value.

    /// What the compiler says of it in a marked program.
    std::string mark() const {
        return "tutti_overrides_" + parameter + "_" + std::to_string(origin.line) + "_";
    }
};

/// What one configuration's kernel source does with the parameters.
struct Survey {
    std::vector<Override> overrides;
    std::set<std::string> used;
    Program marked;  ///< With an #error in place of each override.
};

/// The job has its files, and outlives this object.
class SourceSurveyor {
public:
    SourceSurveyor(const Job& job, Backend backend, std::stop_token stop);
    ~SourceSurveyor();

    Survey survey(const NamedValues& constants, const NamedValues& configuration, const DeviceModel& device,
                  const std::string& toolchain) const;
    /// The names in the kernel's files and headers, in any branch.
    std::set<std::string> words() const;

private:
    struct State;
    std::unique_ptr<State> state_;
};

}  // namespace tutti::detail
