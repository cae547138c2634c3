#pragma once

#include <optional>
#include <string>
#include <vector>

#include "job/job.h"

namespace tutti {

/// As in job files, in the order of Language.
const std::vector<std::string>& language_names();
/// By the extension.
std::optional<Language> language_of_file(const std::string& path);
/// Whether one of its sources is launched over a grid.
bool has_device_code(const Code& code);

}  // namespace tutti
