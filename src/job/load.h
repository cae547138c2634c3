#pragma once

#include <string>

#include "job/job.h"

namespace tutti {

/// A job's constants, parameters and restrictions. Its kernel may be absent or, in a T1 file, broken.
Job load_search_space(const std::string& path);

}  // namespace tutti
