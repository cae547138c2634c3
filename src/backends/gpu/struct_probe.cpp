#include "backends/gpu/struct_probe.h"

#include <fmt/core.h>

#include <algorithm>

#include "backends/gpu/elf_image.h"

namespace tutti::detail::gpu {
namespace {

// It follows the signature probe's text, whose tutti_target tells a member's kind.
constexpr std::string_view struct_templates = R"(
template <class tutti_t> struct tutti_bare { typedef tutti_t tutti_type; };
template <class tutti_t> struct tutti_bare<const tutti_t> : tutti_bare<tutti_t> {};
template <class tutti_t> struct tutti_bare<tutti_t*> : tutti_bare<tutti_t> {};
template <class tutti_t> struct tutti_bare<tutti_t* __restrict__> : tutti_bare<tutti_t> {};
template <class tutti_t> struct tutti_bare<tutti_t&> : tutti_bare<tutti_t> {};
template <class tutti_t, decltype(sizeof 0) tutti_n> struct tutti_bare<tutti_t (*)[tutti_n]> : tutti_bare<tutti_t> {};
template <unsigned tutti_n, class tutti_f> struct tutti_nth;
template <unsigned tutti_n, class tutti_h, class... tutti_t>
struct tutti_nth<tutti_n, void (*)(tutti_h, tutti_t...)> : tutti_nth<tutti_n - 1, void (*)(tutti_t...)> {};
template <class tutti_h, class... tutti_t> struct tutti_nth<0, void (*)(tutti_h, tutti_t...)> : tutti_bare<tutti_h> {};
template <class tutti_t, class = void> struct tutti_whole { static const unsigned tutti_bytes = 0; };
template <class tutti_t> struct tutti_whole<tutti_t, decltype(void(sizeof(tutti_t)))> {
    static const unsigned tutti_bytes = sizeof(tutti_t);
};
#ifdef __CUDACC_RTC__
#define TUTTI_OFFSET(type, path) __INTADDR__(&((type*)0)->path)
#else
#define TUTTI_OFFSET __builtin_offsetof
#endif
#define TUTTI_MEMBER(name, path) \
    template <class tutti_t, class = void> struct name { \
        static const unsigned tutti_offset = 0, tutti_bytes = 0, tutti_kind = 0; \
    }; \
    template <class tutti_t> struct name<tutti_t, decltype(void(sizeof(((tutti_t*)0)->path)))> { \
        static const unsigned tutti_offset = (unsigned)TUTTI_OFFSET(tutti_t, path), \
                              tutti_bytes = sizeof(((tutti_t*)0)->path), \
                              tutti_kind = tutti_target<decltype(((tutti_t*)0)->path)>::tutti_code & 7; \
    };
)";

std::string struct_symbol(std::size_t question) { return fmt::format("tutti_struct_{}", question); }

}  // namespace

void ask_about_structs(Program& probe, const std::vector<StructQuestion>& questions) {
    probe.source += struct_templates;
    for (std::size_t k = 0; k < questions.size(); ++k) {
        const auto& [function, position, members] = questions[k];
        const std::string type = fmt::format("tutti_asked_{}", k);
        probe.source += fmt::format("typedef tutti_nth<{}, decltype({}{})>::tutti_type {};\n", position,
                                    function.starts_with('&') ? "" : "&", function, type);
        // The first word keeps the list from being all zeros, which a binary would not store.
        std::string words = fmt::format("1, tutti_whole<{}>::tutti_bytes", type);
        for (std::size_t m = 0; m < members.size(); ++m) {
            const std::string name = fmt::format("tutti_member_{}_{}", k, m);
            probe.source += fmt::format("TUTTI_MEMBER({}, {})\n", name, members[m]);
            words += fmt::format(", {0}<{1}>::tutti_offset, {0}<{1}>::tutti_bytes, {0}<{1}>::tutti_kind",
                                 name, type);
        }
        probe.source += fmt::format("__device__ unsigned {}[] = {{{}}};\n", struct_symbol(k), words);
    }
}

std::vector<TakenStruct> read_structs(const Binary& probe) {
    const ElfImage image(probe.image);
    std::vector<TakenStruct> structs;
    while (true) {
        const auto found =
            std::ranges::find(image.symbols(), struct_symbol(structs.size()), &ElfImage::Symbol::name);
        if (found == image.symbols().end()) return structs;
        const std::vector<std::uint32_t> words = image.words_of(*found);
        TakenStruct& taken = structs.emplace_back(TakenStruct{words.at(1)});
        for (std::size_t k = 2; k + 2 < words.size(); k += 3)
            taken.members.push_back({words[k], words[k + 1], static_cast<TakenType::Kind>(words[k + 2])});
    }
}

}  // namespace tutti::detail::gpu
