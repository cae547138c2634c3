#include "backends/cuda/cuda_inspector.h"

#include <fmt/core.h>

#include <algorithm>
#include <climits>

#include "backends/cuda/cubin.h"
#include "backends/cuda/cuda_struct_probe.h"
#include "backends/cuda/triton_image.h"

namespace tutti::detail::cuda {
namespace {

// As device functions that nothing calls, the kernels keep their types and are dropped before optimising.
// Under nvcc they stay kernels, since host code may launch them.
constexpr std::string_view without_kernels = R"(
#ifdef __CUDACC_RTC__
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
    const Cubin cubin(probe.image);
    KernelSignatures signatures;
    while (true) {
        const auto found =
            std::ranges::find(cubin.symbols(), signature_symbol(signatures.size()), &Cubin::Symbol::name);
        if (found == cubin.symbols().end()) return signatures;
        const std::vector<std::uint32_t> codes = cubin.words_of(*found);
        std::vector<TakenType>& types = signatures.emplace_back();
        // The first word only keeps the list from being empty.
        for (std::size_t k = 1; k < codes.size(); ++k) types.push_back(type_with_code(codes[k]));
    }
}

std::map<std::string, std::size_t> read_symbols(const Binary& binary) {
    std::map<std::string, std::size_t> sizes;
    for (const auto& [name, symbol] : Cubin(binary.image).variables()) {
        if (!name.starts_with("tutti_")) sizes[name] = symbol.entry.st_size;
    }
    return sizes;
}

void add_resources(const std::string& image, const std::vector<std::string>& entries, Resources& most) {
    constexpr std::uint8_t register_count = 0x2f;
    constexpr std::uint8_t frame_size = 0x11;
    const Cubin cubin(image);
    // From sm_90 on, a kernel's section begins with the kilobyte that the system keeps for itself.
    const bool has_reserve = std::ranges::any_of(cubin.symbols(), [](const Cubin::Symbol& symbol) {
        return symbol.name.starts_with(".nv.reservedSmem");
    });
    const auto raise = [](std::int32_t& amount, std::uint64_t used) {
        amount = std::max(amount, static_cast<std::int32_t>(used));
    };
    for (const std::string& entry : entries) {
        raise(most.registers, cubin.attribute(register_count, entry));
        raise(most.spill_bytes, cubin.attribute(frame_size, entry));
        if (const Elf64_Shdr* shared = cubin.section(".nv.shared." + entry))
            raise(most.shared_bytes,
                  shared->sh_size - std::min<std::size_t>(shared->sh_size, has_reserve ? 1024 : 0));
    }
}

Resources read_resources(const Binary& binary) {
    Resources most{0, 0, 0};
    if (!TritonImage::is_one(binary.image)) {
        add_resources(binary.image, binary.entries, most);
        return most;
    }
    const TritonImage image(binary.image);
    for (const TritonImage::Kernel& kernel : image.kernels())
        add_resources(kernel.cubin, {kernel.name}, most);
    most.shared_bytes += image.most_shared_bytes();
    return most;
}

}  // namespace
}  // namespace tutti::detail::cuda

namespace tutti::detail {

const Inspector cuda_inspector{cuda::make_probe,     cuda::read_signatures,           cuda::read_symbols,
                               cuda::read_resources, {INT_MAX, USHRT_MAX, USHRT_MAX}, cuda::ask_about_structs,
                               cuda::read_structs};

}  // namespace tutti::detail
