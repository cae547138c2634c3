#include "job/c_types.h"

#include <map>

#include "job/sections.h"

namespace tutti::detail {

std::optional<std::string> job_type_of(const std::string& name, bool is_t1) {
    // clang-format off
    static const std::map<std::string, std::string> scalars{
        {"bool", "uint8"},   {"char", "int8"},     {"signed char", "int8"},        {"uchar", "uint8"},
        {"short", "int16"},  {"ushort", "uint16"}, {"unsigned short", "uint16"},   {"unsigned char", "uint8"},
        {"int", "int32"},    {"uint", "uint32"},   {"unsigned int", "uint32"},     {"unsigned", "uint32"},
        {"long", "int64"},   {"ulong", "uint64"},  {"unsigned long", "uint64"},    {"size_t", "uint64"},
        {"long long", "int64"}, {"longlong", "int64"}, {"unsigned long long", "uint64"}, {"ulonglong", "uint64"},
        {"long int", "int64"}, {"ptrdiff_t", "int64"}, {"half", "float16"}, {"__half", "float16"},
        {"__nv_bfloat16", "bfloat16"}, {"nv_bfloat16", "bfloat16"}, {"float", "float32"}, {"double", "float64"}};
    static const std::map<std::string, std::string> others{
        {"bool", "bool"}, {"_Bool", "bool"}, {"_Float16", "float16"}, {"__fp16", "float16"}, {"__bf16", "bfloat16"},
        {"__half2", "float16x2"}, {"__nv_bfloat162", "bfloat16x2"}, {"nv_bfloat162", "bfloat16x2"},
        {"__nv_fp8_e4m3", "float8_e4m3"}, {"__nv_fp8x2_e4m3", "float8_e4m3x2"}, {"__nv_fp8x4_e4m3", "float8_e4m3x4"},
        {"__nv_fp8_e5m2", "float8_e5m2"}, {"__nv_fp8x2_e5m2", "float8_e5m2x2"}, {"__nv_fp8x4_e5m2", "float8_e5m2x4"},
        {"cuComplex", "complex64"}, {"cuFloatComplex", "complex64"}, {"cuDoubleComplex", "complex128"},
        {"cufftComplex", "complex64"}, {"cufftDoubleComplex", "complex128"},
        {"complex float", "complex64"}, {"float complex", "complex64"},
        {"_Complex float", "complex64"}, {"float _Complex", "complex64"},
        {"complex double", "complex128"}, {"double complex", "complex128"},
        {"_Complex double", "complex128"}, {"double _Complex", "complex128"},
        {"short int", "int16"}, {"unsigned short int", "uint16"}, {"signed int", "int32"},
        {"unsigned long int", "uint64"}, {"long long int", "int64"}, {"unsigned long long int", "uint64"},
        {"__m128", "float32x4"}, {"__m256", "float32x8"}, {"__m512", "float32x16"},
        {"__m128d", "float64x2"}, {"__m256d", "float64x4"}, {"__m512d", "float64x8"},
        {"__m128i", "int32x4"}, {"__m256i", "int32x8"}, {"__m512i", "int32x16"}};
    // clang-format on
    if (const auto found = others.find(name); found != others.end() && !is_t1) return found->second;
    if (const auto found = scalars.find(name); found != scalars.end()) return found->second;
    std::string sized = name.ends_with("_t") ? name.substr(0, name.size() - 2) : name;
    // "float16" is a vector of floats in T1 as in OpenCL.
    if ((is_t1 || sized != name) && name != "float16" && parse_element_type(sized)) return sized;
    const std::size_t digits = name.find_last_not_of("0123456789") + 1;
    const auto element = scalars.find(name.substr(0, digits));
    if (element == scalars.end() || !lists_name({"2", "3", "4", "8", "16"}, name.substr(digits)))
        return std::nullopt;
    return element->second + "x" + name.substr(digits);
}

}  // namespace tutti::detail
