#pragma once

#include <string>

#include "backends/device.h"

namespace tutti::detail::cuda {

/// The bytes of the CUtensorMap for an argument's buffer. What the hardware cannot do is a launch_error.
std::string encode_tensor_map(const LaunchArgument& argument, const TensorLayout& layout);
/// The same for the array at this address.
std::string encode_tensor_map(const std::string& name, std::uint64_t start, const TensorLayout& layout);

}  // namespace tutti::detail::cuda
