#pragma once

#include <initializer_list>
#include <vector>

#include "program/program.h"

// NVRTC and hiprtc have C's functions built in, but not the headers that kernels include to get them.

namespace tutti::detail::gpu {

struct StandInHeader {
    const char* name;
    const char* text;
};

struct StandInHeaders {
    std::vector<const char*> names;
    std::vector<const char*> texts;
};

/// `own` holds at least assert.h, limits.h and stdint.h, which differ between the compilers.
StandInHeaders stand_in_headers(std::initializer_list<StandInHeader> own);

struct MathConstant {
    const char* name;
    const char* value;
    const char* in_clang = value;  ///< There a division by zero is no constant expression.
};

/// Those that nvcc and hipcc give every source, unless the program has its own.
std::vector<MathConstant> missing_math_constants(const Program& program);

}  // namespace tutti::detail::gpu
