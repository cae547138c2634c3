#pragma once

#include "backends/inspection.h"

namespace tutti::detail::gpu {

/// Asks the compiler of CUDA or HIP through C++ templates, whose answers are variables in the binary.
Inspector inspector_with(Resources (*resources)(const Binary& binary));

}  // namespace tutti::detail::gpu
