#include "backends/gpu/stand_in_headers.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cctype>

#include "backends/compiler_options.h"

namespace tutti::detail::gpu {
namespace {

// hiprtc refuses an empty text.
constexpr auto common_headers = std::to_array<StandInHeader>({
    {"cassert", "#include <assert.h>\n"},
    {"stdbool.h", "\n"},
    {"stddef.h", "\n"},
    {"cstddef", "namespace std { using ::size_t; using ::ptrdiff_t; }\n"},
    {"stdio.h", "\n"},
    {"cstdio", "namespace std { using ::printf; }\n"},
    {"stdlib.h", "\n"},
    {"cstdlib", "namespace std { using ::size_t; using ::abs; using ::malloc; using ::free; }\n"},
    {"string.h", "\n"},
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
    {"climits", "#include <limits.h>\n"},
    {"cstdint", R"(#include <stdint.h>
namespace std {
using ::int8_t; using ::int16_t; using ::int32_t; using ::int64_t; using ::intptr_t;
using ::uint8_t; using ::uint16_t; using ::uint32_t; using ::uint64_t; using ::uintptr_t;
}
)"},
    {"math.h", "\n"},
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

constexpr auto math_constants = std::to_array<MathConstant>({
    {"INFINITY", "(1.0f/0.0f)", "__builtin_inff()"},
    {"NAN", "(-(0.0f/0.0f))", "__builtin_nanf(\"\")"},  // The quotient has its sign set.
    {"HUGE_VAL", "(1.0/0.0)", "__builtin_inf()"},
    {"HUGE_VALF", "(1.0f/0.0f)", "__builtin_inff()"},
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

/// Sources written for such a compiler may declare such a constant as a variable of their own.
bool is_given_a_value(std::string_view text, std::string_view name) {
    for (std::size_t at = text.find(name); at != std::string_view::npos; at = text.find(name, at + 1)) {
        if (at > 0 && (std::isalnum(static_cast<unsigned char>(text[at - 1])) != 0 || text[at - 1] == '_'))
            continue;
        const std::string_view rest =
            text.substr(std::min(text.find_first_not_of(" \t", at + name.size()), text.size()));
        const std::size_t line = text.rfind('\n', at) + 1;
        const std::string_view before = text.substr(line, at - line);
        const bool has_type = before.find("const") != std::string_view::npos ||
                              before.find("float") != std::string_view::npos ||
                              before.find("double") != std::string_view::npos;
        if (has_type && before.find("//") == std::string_view::npos && rest.starts_with('=') &&
            !rest.starts_with("=="))
            return true;
    }
    return false;
}

}  // namespace

StandInHeaders stand_in_headers(std::initializer_list<StandInHeader> own) {
    std::vector<StandInHeader> all(own);
    all.insert(all.end(), common_headers.begin(), common_headers.end());
    StandInHeaders headers;
    for (const StandInHeader& header : all) {
        headers.names.push_back(header.name);
        headers.texts.push_back(header.text);
    }
    return headers;
}

std::vector<MathConstant> missing_math_constants(const Program& program) {
    std::vector<MathConstant> missing;
    for (const MathConstant& constant : math_constants) {
        const std::string option = fmt::format("-D{}=", constant.name);
        if (!has_option(program, {option}) && !is_given_a_value(program.source, constant.name))
            missing.push_back(constant);
    }
    return missing;
}

}  // namespace tutti::detail::gpu
