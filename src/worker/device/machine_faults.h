#pragma once

#include <optional>
#include <string>

#include "backends/traits.h"
#include "worker/device/device_wire.h"

// Signs that a failure came from the machine around the device.

namespace tutti::detail {

/// TMPDIR or /tmp, whether it exists or not.
std::string temporary_files_folder();

/// Why code that runs on the CPU cannot write its files just now, if it cannot.
std::optional<std::string> storage_fault(const LanguageTraits& language);

/// By SIGKILL, which comes from the out-of-memory killer or an operator far more often than from a kernel.
bool was_killed(const Fault& fault);

/// Whether a program that linked could not be loaded, for want of a library on this machine's path.
bool lacks_a_library(const Measurement& measurement);

}  // namespace tutti::detail
