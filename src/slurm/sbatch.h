#pragma once

#include <string>

namespace tutti::detail {

/// Hands the script to sbatch, and returns the job's number.
std::string submit_script(const std::string& script);

}  // namespace tutti::detail
