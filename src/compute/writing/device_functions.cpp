#include "compute/writing/device_functions.h"

#include <fmt/core.h>

#include <algorithm>

namespace tutti::detail::compute {
namespace {

std::string bits_of(const Combiner& combiner, const std::string& value) {
    if (!combiner.is_real()) return (combiner.is_wide() ? "(uint64)" : "(uint)") + value;
    return fmt::format("TUTTI_{}_BITS({})", combiner.is_wide() ? "DOUBLE" : "FLOAT", value);
}

std::string from_bits(const Combiner& combiner, const std::string& bits) {
    if (!combiner.is_real()) return fmt::format("({})({})", combiner.type, bits);
    return fmt::format("TUTTI_AS_{}({})", combiner.is_wide() ? "DOUBLE" : "FLOAT", bits);
}

// A block is a whole number of warps of any size up to 64. The 32 is only the most values of one exchange.
constexpr const char* across_pattern =
    R"(// Gives each of $LANES threads, $STRIDE apart, the $FOLD of their values.
DEVICE $T $NAME($T value, SHARED_POINTER $T* room$PARAMETER) {
    const int thread = THREAD_ID_X, lane = thread / $STRIDE % $LANES;
    int joined = 1;
    #pragma unroll
    for (; joined < $LANES && joined * $STRIDE < TUTTI_WARP_SIZE; joined *= 2) {
        const $T other = TUTTI_SHUFFLE_XOR(value, joined * $STRIDE);$INWARP
        value = $COMBINED;
    }
    #pragma unroll
    for (; joined < $LANES; joined *= 32) {
        const int groups = $LANES / joined < 32 ? $LANES / joined : 32, own = lane / joined % groups;
        BARRIER();
        room[thread] = value;
        BARRIER();
        value = $IDENTITY;
        for (int group = 0; group < groups; ++group) {
            const $T other = room[thread + (group - own) * joined * $STRIDE];$INBLOCK
            value = $COMBINED;
        }
    }
    return value;
}
)";

constexpr const char* publish_pattern =
    R"(// A word holds a kind and 32 bits of the value, so that no reader sees one without the other.
DEVICE void $NAME(GLOBAL volatile uint64* state, uint64 kind, $T value) {
    for (int word = 0; word < $WORDS; ++word) state[word] = kind << 32 | (uint)($BITS >> (32 * word));
}
)";

constexpr const char* look_back_pattern =
    R"(// Gives the $FOLD of all tiles before this one. A tile publishes its own (kind 1), and later that of all up to
// itself (kind 2). Each thread reads one earlier tile, which has started and so cannot keep it waiting for ever.
DEVICE $T $NAME($T total, int tile, GLOBAL volatile uint64* states, SHARED_POINTER $T* room,
        SHARED_POINTER int* int_room) {
    const int thread = THREAD_ID_X;
    if (thread == 0) $PUBLISH(states + tile * $WORDS, 1, total);
    $T before = $IDENTITY;
    int nearest = tile - 1, last;
    do {
        uint64 low = 0, high = 0;
        $T value = $IDENTITY;
        if (thread <= nearest) {
            GLOBAL volatile uint64* state = states + (nearest - thread) * $WORDS;
            do {
                low = state[0];
                high = $HIGH;
            } while (low >> 32 == 0 || low >> 32 != high >> 32);
            value = $VALUE;
        }
        last = $LEAST(thread >= nearest || low >> 32 == 2 ? thread : $THREADS, int_room);
        const $T other = $ACROSS(thread <= last ? value : $IDENTITY, room);
        before = $COMBINED;
        nearest -= $THREADS;
    } while (last == $THREADS);
    if (thread == 0) $PUBLISH(states + tile * $WORDS, 2, $INCLUSIVE);
    return before;
}
)";

constexpr const char* atomic_pattern = R"(DEVICE void $NAME($SPACE $T* place, $T value) {
$NATIVE    $SPACE volatile $WORD* word = ($SPACE volatile $WORD*)place;
    for ($WORD old = *word;;) {
        const $T before = $BEFORE, after = $COMBINED;
        if ($AFTER == old) return;
        const $WORD seen = $SWAP(($SPACE $WORD*)place, old, $AFTER);
        if (seen == old) return;
        old = seen;
    }
$END}
)";

}  // namespace

std::string Combiner::of(const std::string& a, const std::string& b) const {
    if (fold == "sum" || fold == "prod") return fmt::format("{} {} {}", a, fold == "sum" ? '+' : '*', b);
    return fmt::format("{}{}({}, {})", is_real() ? "f" : "", fold, a, b);
}

std::string Combiner::identity() const {
    if (fold == "sum" || fold == "prod") return fold == "sum" ? "0" : "1";
    const std::string most = is_real()   ? "TUTTI_INFINITY"
                             : is_wide() ? "(int64)9223372036854775807"
                                         : "2147483647";
    return fold == "min" ? most : is_real() ? "-" + most : "(-" + most + " - 1)";
}

std::string DeviceFunctions::define(const std::string& wanted, const char* pattern, Words words) {
    const auto [entry, is_new] = defined_.try_emplace(wanted);
    if (is_new) {
        words["NAME"] = entry->second = names_.global(wanted);
        std::string function = filled_in(pattern, words);
        if (function.find("SHARED_POINTER") != std::string::npos)
            function.insert(function.find("DEVICE"), "TUTTI_INLINED ");
        text_ += function + "\n";
    }
    return entry->second;
}

std::string DeviceFunctions::vector_type(ElementType type, std::int64_t width) {
    return define(fmt::format("{}x{}_t", name_of(type), width),
                  "typedef struct __attribute__((aligned($BYTES))) { $T lane[$N]; } $NAME;\n",
                  {{"T", c_type_of(type)},
                   {"N", std::to_string(width)},
                   {"BYTES", std::to_string(std::min<std::size_t>(16, width * size_of(type)))}});
}

std::string DeviceFunctions::vector_load(ElementType type, std::int64_t width) {
    return define(fmt::format("load_{}x{}", name_of(type), width),
                  R"(DEVICE void $NAME($T* to, GLOBAL const $T* from) {
    const $V all = *(GLOBAL const $V*)from;
    #pragma unroll
    for (int k = 0; k < $N; ++k) to[k] = all.lane[k];
}
)",
                  {{"T", c_type_of(type)}, {"N", std::to_string(width)}, {"V", vector_type(type, width)}});
}

std::string DeviceFunctions::vector_store(ElementType type, std::int64_t width) {
    return define(fmt::format("store_{}x{}", name_of(type), width),
                  R"(DEVICE void $NAME(GLOBAL $T* to, const $T* from) {
    $V all;
    #pragma unroll
    for (int k = 0; k < $N; ++k) all.lane[k] = from[k];
    *(GLOBAL $V*)to = all;
}
)",
                  {{"T", c_type_of(type)}, {"N", std::to_string(width)}, {"V", vector_type(type, width)}});
}

std::string DeviceFunctions::widening(ElementType type) {
    return define(
        fmt::format("from_{}", name_of(type)),
        type == ElementType::bfloat16
            ? "DEVICE float $NAME(ushort bits) { return TUTTI_AS_FLOAT((uint)bits << 16); }\n"
            : "DEVICE float $NAME(ushort bits) {\n    float value;\n    TUTTI_FROM_HALF(value, bits);\n"
              "    return value;\n}\n",
        {});
}

std::string DeviceFunctions::narrowing(ElementType type) {
    return define(fmt::format("to_{}", name_of(type)),
                  type == ElementType::bfloat16 ? R"(DEVICE ushort $NAME(float value) {
    const uint bits = TUTTI_FLOAT_BITS(value);
    return value != value ? 0x7fc0 : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
}
)"
                                                : "DEVICE ushort $NAME(float value) {\n    ushort bits;\n"
                                                  "    TUTTI_TO_HALF(bits, value);\n    return bits;\n}\n",
                  {});
}

std::string DeviceFunctions::floor_division(const std::string& type) {
    return define("floor_divide_" + type,
                  "DEVICE $T $NAME($T a, $T b) { return a / b - (a % b != 0 && (a < 0) != (b < 0)); }\n",
                  {{"T", type}});
}

std::string DeviceFunctions::remainder(const std::string& type) {
    return define("modulo_" + type, R"(DEVICE $T $NAME($T a, $T b) {
    const $T rest = $REST;
    return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}
)",
                  {{"T", type}, {"REST", type.starts_with("int") ? "a % b" : "fmod(a, b)"}});
}

std::string DeviceFunctions::fixed_power(const std::string& type, std::int64_t exponent) {
    std::string product = exponent == 0 ? "1" : "x";
    for (std::int64_t k = 1; k < exponent; ++k) product += " * x";
    return define(fmt::format("power{}_{}", exponent, type), "DEVICE $T $NAME($T x) { return $PRODUCT; }\n",
                  {{"T", type}, {"PRODUCT", product}});
}

std::string DeviceFunctions::integer_power() {
    return define("power_int64", R"(DEVICE int64 $NAME(int64 base, int64 exponent) {
    uint64 result = 1;
    for (uint64 square = base; exponent > 0; exponent /= 2, square *= square) {
        if (exponent % 2 == 1) result *= square;
    }
    return result;
}
)",
                  {});
}

std::string DeviceFunctions::across(const Combiner& combiner, Lanes lanes, bool scans) {
    const std::string extend = "*before = " + combiner.of("*before", "other") + ";";
    return define(fmt::format("{}{}_of_{}_{}s{}", scans ? "running_" : "", combiner.fold, lanes.count,
                              combiner.type, lanes.stride > 1 ? fmt::format("_by_{}", lanes.stride) : ""),
                  across_pattern,
                  {{"T", combiner.type},
                   {"FOLD", combiner.fold},
                   {"LANES", std::to_string(lanes.count)},
                   {"STRIDE", std::to_string(lanes.stride)},
                   {"IDENTITY", combiner.identity()},
                   {"COMBINED", combiner.of("value", "other")},
                   {"PARAMETER", scans ? ", " + combiner.type + "* before" : ""},
                   {"INWARP", scans ? "\n        if (lane & joined) " + extend : ""},
                   {"INBLOCK", scans ? "\n            if (group < own) " + extend : ""}});
}

std::string DeviceFunctions::fold_across(const Combiner& combiner, Lanes lanes) {
    return across(combiner, lanes, false);
}
std::string DeviceFunctions::scan_across(const Combiner& combiner, Lanes lanes) {
    return across(combiner, lanes, true);
}

std::string DeviceFunctions::look_back(const Combiner& combiner, std::int64_t threads) {
    const bool is_wide = combiner.is_wide();
    Words words{{"T", combiner.type},
                {"FOLD", combiner.fold},
                {"THREADS", std::to_string(threads)},
                {"WORDS", is_wide ? "2" : "1"},
                {"BITS", bits_of(combiner, "value")},
                {"HIGH", is_wide ? "state[1]" : "low"},
                {"VALUE", from_bits(combiner, is_wide ? "high << 32 | (uint)low" : "(uint)low")},
                {"IDENTITY", combiner.identity()},
                {"COMBINED", combiner.of("before", "other")},
                {"INCLUSIVE", combiner.of("before", "total")},
                {"LEAST", fold_across({"min", "int"}, {threads})},
                {"ACROSS", fold_across(combiner, {threads})}};
    words["PUBLISH"] = define("publish_" + combiner.type, publish_pattern, words);
    return define(fmt::format("{}_before_tile_of_{}_{}s", combiner.fold, threads, combiner.type),
                  look_back_pattern, words);
}

std::string DeviceFunctions::atomic(const Combiner& combiner, bool is_shared) {
    const bool adds = combiner.fold == "sum";
    if (adds && !combiner.is_real() && !combiner.is_wide()) return "ATOMIC_ADD";
    const bool may_be_native = adds && combiner.is_real();
    return define(
        fmt::format("{}_into_{}_{}", combiner.fold, is_shared ? "shared" : "global", combiner.type),
        adds && !combiner.is_real() ? "DEVICE void $NAME($SPACE int64* place, int64 value) {\n"
                                      "    TUTTI_ATOMIC_ADD64(($SPACE uint64*)place, (uint64)value);\n}\n"
                                    : atomic_pattern,
        {{"T", combiner.type},
         {"SPACE", is_shared ? "SHARED_POINTER" : "GLOBAL"},
         {"WORD", combiner.is_wide() ? "uint64" : "uint"},
         {"SWAP", combiner.is_wide() ? "TUTTI_ATOMIC_CAS64" : "TUTTI_ATOMIC_CAS"},
         {"BEFORE", from_bits(combiner, "old")},
         {"AFTER", bits_of(combiner, "after")},
         {"COMBINED", combiner.of("before", "value")},
         {"NATIVE",
          may_be_native ? "#if TUTTI_ATOMIC_ADD_TAKES_FLOATS\n    ATOMIC_ADD(place, value);\n#else\n" : ""},
         {"END", may_be_native ? "#endif\n" : ""}});
}

}  // namespace tutti::detail::compute
