#pragma once

#include <string>
#include <vector>

#include "program/generator.h"
#include "program/survey.h"

// Programs in a language with PythonKernels. Their source is one JSON object: the files, and a description of
// each launch's arguments. It leaves out what cannot change the code, so that problems share their binaries.

namespace tutti::detail {

/// Adds to Job::files the modules from which the code's kernels take functions and constants.
void bundle_modules(Job& job, const Code& code, const Source& source);

struct PythonRequest {
    const Job& job;
    Role role;
    const NamedValues& constants;
    const NamedValues& configuration;
    const DeviceModel& device;
    const std::vector<std::string>& options;
    Generators& generators;
    bool is_for_compiler = true;  ///< If not, the source is just the files' text.
    Survey* survey = nullptr;
};

/// Completes a program that has its name, architecture and functions. Returns what its key must cover.
const std::string& write_python_program(const PythonRequest& request, Program& program);

}  // namespace tutti::detail
