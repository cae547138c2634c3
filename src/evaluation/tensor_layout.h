#pragma once

#include "backends/device.h"
#include "job/job.h"

namespace tutti::detail {

/// Throws InputError if the view reaches past the end of the array.
TensorLayout tensor_layout(const TensorMap& map, const Argument& array, const Scope& scope);

/// Equal for two only if they are.
std::string layout_text(const TensorLayout& layout);

}  // namespace tutti::detail
