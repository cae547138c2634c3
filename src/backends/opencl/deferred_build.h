#pragma once

#include <string>
#include <string_view>

#include "backends/opencl/opencl_api.h"

// A GPU in exclusive-process mode admits one process, and OpenCL cannot compile without opening it. So its
// compilers only pass the source on, and the device process builds it.

namespace tutti::detail::opencl {

/// Ends the toolchain of such a device.
inline constexpr std::string_view builds_on_device = ", built by the device process";

/// What stands in a Binary's image.
std::string deferred_image(const std::string& source, const std::string& options);
bool is_deferred(std::string_view image);
/// Both throw a compile_error with the build log.
BuiltProgram build_source(cl_context context, cl_device_id device, const std::string& source,
                          const std::string& options);
BuiltProgram build_deferred(cl_context context, cl_device_id device, const std::string& image);

}  // namespace tutti::detail::opencl
