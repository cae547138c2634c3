#pragma once

#include "backends/inspection.h"

namespace tutti::detail {

extern const Inspector cuda_inspector;

}  // namespace tutti::detail
