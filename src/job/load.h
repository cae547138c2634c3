#pragma once

#include <string>

#include "job/job.h"

namespace tutti {

/// A job's constants, parameters and restrictions. Its kernel may be absent or, in a T1 file, broken.
Job load_search_space(const std::string& path);

/// A T1 file as a TOML job, whose paths suit a file named `destination`; if that is empty, one beside it.
std::string convert_to_toml(const std::string& path, const std::string& destination);

}  // namespace tutti
