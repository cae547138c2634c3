#pragma once

#include <cstdint>

#include "program/program.h"

namespace tutti::detail {

/// The entries of the support program. SupportUse::to_compare gives only the first two.
enum SupportEntry : std::size_t { support_compare, support_spoil_shared, support_hold, support_idle };

/// How support_compare treats the words between the guard zones. The kernel knows these by number.
enum class CompareAs : std::uint32_t { exact, ignored, float32, float64, float16, bfloat16 };

/// tutti's own kernels, in the first language of the device's backend.
Program support_program(const DeviceInfo& device);

}  // namespace tutti::detail
