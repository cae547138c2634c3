#pragma once

#include <optional>
#include <string>

namespace tutti::detail {

/// A job's `type` for a type of C, CUDA, OpenCL or T1: "unsigned char" is uint8, and "float4" float32x4.
/// T1's "int8" and "int16" are narrow integers, where OpenCL's are vectors.
std::optional<std::string> job_type_of(const std::string& name, bool is_t1);

}  // namespace tutti::detail
