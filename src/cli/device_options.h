#pragma once

#include "api/devices.h"
#include "cli/command.h"

namespace tutti::detail {

/// The flags that choose a rank's devices. Each rank reads its own.
void add_device_options(Options& options, Devices& devices);

}  // namespace tutti::detail
