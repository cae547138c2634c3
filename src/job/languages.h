#pragma once

#include <optional>
#include <string>
#include <vector>

#include "job/job.h"

namespace tutti::detail {

/// As in job files.
std::vector<std::string> language_names();
/// By the extension.
std::optional<Language> language_of_file(const std::string& path);
/// Whether one of its sources is launched over a grid.
bool has_device_code(const Code& code);
/// Whether one of its sources can be given this.
bool has_memory(const Code& code, bool KernelMemory::*kind);
/// "C, C++ or Fortran"
std::string cpu_language_titles();

}  // namespace tutti::detail
