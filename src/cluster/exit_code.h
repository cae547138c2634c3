#pragma once

#include <cstdio>
#include <exception>
#include <string>

#include "tutti/error.h"

namespace tutti::detail {

enum ExitCode : int { exit_done = 0, exit_failed = 1, exit_bad_input = 2, exit_resumable = 75 };

inline ExitCode exit_code_for(const std::exception& error) {
    return dynamic_cast<const InputError*>(&error) != nullptr ? exit_bad_input : exit_failed;
}

inline void print_error(const std::string& message) {
    std::fputs(("tutti: error: " + message + "\n").c_str(), stderr);
}

}  // namespace tutti::detail
