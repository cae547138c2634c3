#pragma once

#include <cstddef>

#include "program/program.h"

namespace tutti::detail {

/// A device without doubles lacks the last.
enum PeakEntry : std::size_t { peak_write, peak_read, peak_copy, peak_fp32, peak_fp64 };

/// A thread moves this many vectors of 16 bytes, or makes this many multiply-adds in each round.
inline constexpr std::size_t peak_vectors = 4;
inline constexpr std::size_t peak_chains = 32;

/// The kernels that measure a device's peaks. They are not in the support program, which every run waits for.
Program peak_program(const DeviceInfo& device);

}  // namespace tutti::detail
