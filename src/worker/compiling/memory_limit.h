#pragma once

#include <string>

#include "protocol/messages.h"

namespace tutti::detail {

/// The tightest limit on the control groups that a process is in, of version 1 or 2.
MemoryLimit memory_limit(const std::string& membership_file = "/proc/self/cgroup",
                         const std::string& mount_point = "/sys/fs/cgroup");

}  // namespace tutti::detail
