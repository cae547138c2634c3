#pragma once

#include <array>

namespace tutti::detail {

struct StandInHeader {
    const char* name;
    const char* text;
};

/// NVRTC has C's functions built in, but not the headers that kernels written for nvcc include to get them.
inline constexpr auto nvrtc_stand_in_headers = std::to_array<StandInHeader>({
    {"assert.h", ""},
    {"cassert", ""},
    {"stdbool.h", ""},
    {"stddef.h", ""},
    {"cstddef", "namespace std { using ::size_t; using ::ptrdiff_t; }\n"},
    {"stdio.h", ""},
    {"cstdio", "namespace std { using ::printf; }\n"},
    {"stdlib.h", ""},
    {"cstdlib", "namespace std { using ::size_t; using ::abs; using ::malloc; using ::free; }\n"},
    {"string.h", ""},
    {"cstring", "namespace std { using ::size_t; using ::memcpy; using ::memset; }\n"},
    {"float.h", R"(#ifndef FLT_MAX
#define FLT_MAX 0x1.fffffep127f
#define FLT_MIN 0x1p-126f
#define FLT_EPSILON 0x1p-23f
#define DBL_MAX 0x1.fffffffffffffp1023
#define DBL_MIN 0x1p-1022
#define DBL_EPSILON 0x1p-52
#endif
)"},
    {"cfloat", "#include <float.h>\n"},
    {"limits.h", "#include <cuda/std/climits>\n"},
    {"climits", "#include <cuda/std/climits>\n"},
    {"stdint.h", "#include <cuda/std/cstdint>\n"},
    {"cstdint", R"(#include <cuda/std/cstdint>
namespace std {
using ::int8_t; using ::int16_t; using ::int32_t; using ::int64_t; using ::intptr_t;
using ::uint8_t; using ::uint16_t; using ::uint32_t; using ::uint64_t; using ::uintptr_t;
}
)"},
    {"math.h", ""},
    {"cmath", R"(#include <math.h>
namespace std {
using ::abs; using ::acos; using ::asin; using ::atan; using ::atan2; using ::cbrt; using ::ceil; using ::copysign;
using ::cos; using ::cosh; using ::erf; using ::exp; using ::exp2; using ::expm1; using ::fabs; using ::floor;
using ::fma; using ::fmax; using ::fmin; using ::fmod; using ::hypot; using ::isfinite; using ::isinf; using ::isnan;
using ::log; using ::log10; using ::log1p; using ::log2; using ::pow; using ::round; using ::sin; using ::sinh;
using ::sqrt; using ::tan; using ::tanh; using ::trunc;
}
)"},
});

struct MathConstant {
    const char* name;
    const char* value;
};

/// nvcc gives every source these, with or without <math.h>. Each is a constant expression.
inline constexpr auto nvrtc_math_constants = std::to_array<MathConstant>({
    {"INFINITY", "(1.0f/0.0f)"},
    {"NAN", "(-(0.0f/0.0f))"},  // The quotient has its sign set.
    {"HUGE_VAL", "(1.0/0.0)"},
    {"HUGE_VALF", "(1.0f/0.0f)"},
    {"M_E", "2.7182818284590452354"},
    {"M_LOG2E", "1.4426950408889634074"},
    {"M_LOG10E", "0.43429448190325182765"},
    {"M_LN2", "0.69314718055994530942"},
    {"M_LN10", "2.30258509299404568402"},
    {"M_PI", "3.14159265358979323846"},
    {"M_PI_2", "1.57079632679489661923"},
    {"M_PI_4", "0.78539816339744830962"},
    {"M_1_PI", "0.31830988618379067154"},
    {"M_2_PI", "0.63661977236758134308"},
    {"M_2_SQRTPI", "1.12837916709551257390"},
    {"M_SQRT2", "1.41421356237309504880"},
    {"M_SQRT1_2", "0.70710678118654752440"},
});

}  // namespace tutti::detail
