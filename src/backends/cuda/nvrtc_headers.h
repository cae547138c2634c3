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
    {"math.h", R"(#ifndef M_PI
#define M_PI 3.141592653589793
#endif
#define M_PI_2 1.5707963267948966
#define M_E 2.718281828459045
#define M_LN2 0.6931471805599453
#define M_LOG2E 1.4426950408889634
#define M_SQRT2 1.4142135623730951
#define M_SQRT1_2 0.7071067811865476
#ifndef INFINITY
#define INFINITY __int_as_float(0x7f800000)
#endif
#ifndef NAN
#define NAN __int_as_float(0x7fc00000)
#endif
)"},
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

}  // namespace tutti::detail
