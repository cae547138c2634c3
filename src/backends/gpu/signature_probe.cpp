#include "backends/gpu/signature_probe.h"

#include <fmt/core.h>

#include <algorithm>
#include <climits>
#include <utility>

#include "backends/gpu/elf_image.h"
#include "backends/gpu/struct_probe.h"

namespace tutti::detail::gpu {
namespace {

// As device functions that nothing calls, the kernels keep their types and are dropped before optimising.
// Under nvcc they stay kernels, since host code may launch them.
constexpr std::string_view without_kernels = R"(
#if defined(__CUDACC_RTC__) || defined(__HIPCC_RTC__)
#undef __global__
#define __global__ __device__
#undef __grid_constant__
#define __grid_constant__
#undef __launch_bounds__
#define __launch_bounds__(...)
#undef __cluster_dims__
#define __cluster_dims__(...)
#undef __maxnreg__
#define __maxnreg__(...)
#endif
)";

// A type's code holds TakenType::Kind in bits 0 to 2, whether it is a pointer in bit 3, the bytes of an
// element in bits 4 to 11, and all its bytes above. Every name has a prefix, since parameters are macros.
constexpr std::string_view type_codes = R"(
struct __half; struct __half2; struct __nv_bfloat16; struct __nv_bfloat162;
template <class tutti_t> struct tutti_number { static const unsigned tutti_code = 0; };
template <class tutti_t> struct tutti_number<const tutti_t> : tutti_number<tutti_t> {};
template <class tutti_t> struct tutti_number<volatile tutti_t> : tutti_number<tutti_t> {};
template <class tutti_t> struct tutti_number<const volatile tutti_t> : tutti_number<tutti_t> {};
#define TUTTI_NUMBER(type, kind, element, bytes) template <> struct tutti_number<type> { \
    static const unsigned tutti_code = kind | element << 4 | bytes << 12; };
#define TUTTI_LANES(type, kind, element) TUTTI_NUMBER(type, kind, sizeof(element), sizeof(type))
#define TUTTI_FAMILY(type, stem, kind) TUTTI_LANES(type, kind, type) TUTTI_LANES(stem##1, kind, type) \
    TUTTI_LANES(stem##2, kind, type) TUTTI_LANES(stem##3, kind, type) TUTTI_LANES(stem##4, kind, type)
TUTTI_NUMBER(bool, 1, 1, 1) TUTTI_NUMBER(char, 1, 1, 1)
TUTTI_FAMILY(signed char, char, 1) TUTTI_FAMILY(unsigned char, uchar, 1)
TUTTI_FAMILY(short, short, 1) TUTTI_FAMILY(unsigned short, ushort, 1)
TUTTI_FAMILY(int, int, 1) TUTTI_FAMILY(unsigned, uint, 1)
TUTTI_FAMILY(long, long, 1) TUTTI_FAMILY(unsigned long, ulong, 1)
TUTTI_FAMILY(long long, longlong, 1) TUTTI_FAMILY(unsigned long long, ulonglong, 1)
TUTTI_FAMILY(float, float, 2) TUTTI_FAMILY(double, double, 2)
TUTTI_NUMBER(__half, 2, 2, 2) TUTTI_NUMBER(__half2, 2, 2, 4)
TUTTI_NUMBER(__nv_bfloat16, 3, 2, 2) TUTTI_NUMBER(__nv_bfloat162, 3, 2, 4)
#ifdef __HIPCC__
struct hip_bfloat16; struct __hip_bfloat16; struct __hip_bfloat162;
TUTTI_NUMBER(hip_bfloat16, 3, 2, 2) TUTTI_NUMBER(__hip_bfloat16, 3, 2, 2) TUTTI_NUMBER(__hip_bfloat162, 3, 2, 4)
TUTTI_NUMBER(_Float16, 2, 2, 2)
#endif
template <class tutti_t> struct tutti_target : tutti_number<tutti_t> {};
template <class tutti_t, decltype(sizeof 0) tutti_n>
struct tutti_target<tutti_t[tutti_n]> : tutti_target<tutti_t> {};
template <class tutti_t> struct tutti_target<tutti_t*> : tutti_number<unsigned long long> {};
template <class tutti_t> struct tutti_taken {
    static const unsigned tutti_code = tutti_number<tutti_t>::tutti_code | sizeof(tutti_t) << 12 |
        (__is_enum(tutti_t) ? 1 | sizeof(tutti_t) << 4 : 0);
};
template <class tutti_t> struct tutti_taken<tutti_t*> {
    static const unsigned tutti_code = 8 | tutti_target<tutti_t>::tutti_code;
};
template <class tutti_t> struct tutti_taken<tutti_t* __restrict__> : tutti_taken<tutti_t*> {};
template <class tutti_t> struct tutti_taken<tutti_t&> : tutti_taken<tutti_t*> {};
template <unsigned tutti_n> struct tutti_list { unsigned tutti_codes[tutti_n + 1]; };
template <class... tutti_t>
__device__ constexpr tutti_list<sizeof...(tutti_t)> tutti_describe(void (*)(tutti_t...)) {
    return {{1, tutti_taken<tutti_t>::tutti_code...}};
}
)";

std::string signature_symbol(std::size_t stage) { return fmt::format("tutti_signature_{}", stage); }

void make_probe(Program& program) {
    program.source.insert(std::exchange(program.preamble_size, 0), without_kernels);
    program.source += type_codes;
    for (std::size_t k = 0; k < program.functions.size(); ++k) {
        const std::string& function = program.functions[k];
        program.source += fmt::format("__device__ auto {} = tutti_describe((decltype({}{}))nullptr);\n",
                                      signature_symbol(k), function.starts_with('&') ? "" : "&", function);
    }
    program.functions.clear();
}

TakenType type_with_code(std::uint32_t code) {
    return {.kind = static_cast<TakenType::Kind>(code & 7),
            .is_pointer = (code & 8) != 0,
            .element_bytes = (code >> 4) & 0xff,
            .bytes = code >> 12};
}

KernelSignatures read_signatures(const Binary& probe) {
    const ElfImage image(probe.image);
    KernelSignatures signatures;
    while (true) {
        const auto found =
            std::ranges::find(image.symbols(), signature_symbol(signatures.size()), &ElfImage::Symbol::name);
        if (found == image.symbols().end()) return signatures;
        const std::vector<std::uint32_t> codes = image.words_of(*found);
        std::vector<TakenType>& types = signatures.emplace_back();
        // The first word only keeps the list from being empty.
        for (std::size_t k = 1; k < codes.size(); ++k) types.push_back(type_with_code(codes[k]));
    }
}

std::map<std::string, std::size_t> read_symbols(const Binary& binary) {
    std::map<std::string, std::size_t> sizes;
    for (const auto& [name, symbol] : ElfImage(binary.image).variables()) {
        if (!name.starts_with("tutti_")) sizes[name] = symbol.entry.st_size;
    }
    return sizes;
}

}  // namespace

Inspector inspector_with(Resources (*resources)(const Binary& binary)) {
    return {make_probe,        read_signatures, read_symbols, resources, {INT_MAX, USHRT_MAX, USHRT_MAX},
            ask_about_structs, read_structs};
}

}  // namespace tutti::detail::gpu
