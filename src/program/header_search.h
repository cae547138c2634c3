#pragma once

#include <string>
#include <vector>

#include "job/job.h"

namespace tutti::detail {

inline constexpr std::size_t source_size_limit = std::size_t{16} << 20;

/// The path under which this process opens a key of Job::files.
std::string path_in_job(const Job& job, const std::string& key);

/// Adds to Job::files every header that any configuration of the source may include. Its own files are there.
void bundle_headers(Job& job, const Source& source);

}  // namespace tutti::detail
