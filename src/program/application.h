#pragma once

#include <map>
#include <string>
#include <vector>

#include "backends/traits.h"
#include "job/job.h"
#include "program/program.h"

// What takes the place of sources and launches in a job that has an Application.

namespace tutti::detail {

/// Reads the files that it lists. One that Job::files holds already is taken from there.
void bundle_application(Job& job);
/// Where a listed file or folder lies in the folders of builds and runs.
std::string place_of_listed_file(const std::string& path);

Scope application_scope(const Job& job, const NamedValues& constants, const NamedValues& configuration,
                        const DeviceModel& device);
std::vector<std::string> filled_command(const CommandTemplate& command, const Scope& scope);
/// An empty value means that the variable is not set.
Variables filled_variables(const NamedTemplates& variables, const Scope& scope);

/// Its build. Configurations with the same commands and variables get the same key.
Program application_program(const Job& job, const NamedValues& constants, const NamedValues& configuration,
                            const DeviceModel& device, const std::string& toolchain);
/// As one would type it in a shell.
std::string command_line_text(const std::vector<std::string>& words, const Variables& variables = {});

/// Adds its part of the job's fingerprint.
void fingerprint_application(const Application& application, std::map<std::string, std::string>& hashes);

}  // namespace tutti::detail
