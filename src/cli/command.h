#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "cluster/exit_code.h"

namespace tutti::detail {

inline constexpr const char* program_summary = "Finds the fastest correct configuration of a GPU kernel.";

/// What a command takes. It keeps CLI11, which is slow to compile, in main.cpp alone.
class Options {
public:
    /// A bool is a flag. A vector takes one value each time the option is given, or all remaining
    /// positionals.
    using Target = std::variant<bool*, std::optional<bool>*, std::string*, std::vector<std::string>*,
                                std::optional<std::uint64_t>*, std::optional<double>*>;

    virtual ~Options() = default;
    /// `names` is "-o,--output", or a bare word for a positional.
    virtual void add(const std::string& names, Target target, const std::string& help) = 0;
    virtual void require(const std::string& names, Target target, const std::string& help) = 0;
};

/// A subcommand. Defining one at namespace scope, in a file of this folder, adds it to the program.
struct Command {
    /// Runs once the options are filled in, and returns the exit code.
    using Action = std::function<int()>;
    using Declare = Action (*)(Options&);

    /// A command with no summary is internal, and hidden from the help.
    Command(const char* command_name, const char* command_summary, const char* command_examples,
            Declare command_declare)
        : name(command_name), summary(command_summary), examples(command_examples), declare(command_declare) {
        all().push_back(this);
    }

    static std::vector<const Command*>& all() {
        static std::vector<const Command*> commands;
        return commands;
    }

    const char* name;
    const char* summary;
    const char* examples;
    Declare declare;
};

}  // namespace tutti::detail
