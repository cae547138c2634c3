#pragma once

#include <functional>
#include <string>

#include "backends/inspection.h"
#include "backends/opencl/opencl_api.h"

namespace tutti::detail::opencl {

extern const Inspector inspector;

bool is_probe(const Program& program);

/// A probe's image, from its built program. `build_with` builds it again with more source at the end, and
/// gives null if that fails.
std::string describe_kernels(const Program& probe, cl_program built, cl_device_id device,
                             const std::function<BuiltProgram(const std::string&)>& build_with);

}  // namespace tutti::detail::opencl
