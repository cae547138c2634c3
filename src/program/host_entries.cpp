#include "program/host_entries.h"

#include <fmt/core.h>

#include <array>

#include "program/rewriter.h"

namespace tutti::detail {
namespace {

// A call that could change a value, or that points at elements of another kind, does not compile.
constexpr std::string_view strict_calls = R"(
#pragma GCC diagnostic error "-Wconversion"
#pragma GCC diagnostic error "-Wfloat-conversion"
#pragma GCC diagnostic ignored "-Wsign-conversion"
#pragma GCC diagnostic ignored "-Wunused-parameter"
#ifdef __cplusplus
#define TUTTI_ENTRY extern "C" __attribute__((visibility("default"))) double
template <bool> struct tutti_require {};
template <> struct tutti_require<true> { typedef void tutti_met; };
template <unsigned tutti_element, unsigned tutti_vector> struct tutti_array_of_size {
    void* tutti_address;
    operator void*() const { return tutti_address; }
    template <class tutti_type, class = typename tutti_require<
        sizeof(tutti_type) == tutti_element || sizeof(tutti_type) == tutti_vector>::tutti_met>
    operator tutti_type*() const { return static_cast<tutti_type*>(tutti_address); }
};
#else
#define TUTTI_ENTRY __attribute__((visibility("default"))) double
#pragma GCC diagnostic error "-Wimplicit-function-declaration"
#pragma GCC diagnostic error "-Wincompatible-pointer-types"
#pragma GCC diagnostic error "-Wint-conversion"
#pragma GCC diagnostic ignored "-Wpointer-sign"
#endif
)";

std::string_view c_type_of(ElementType type) {
    constexpr std::array<std::string_view, 12> names{"signed char",    "short",         "int",
                                                     "long",           "unsigned char", "unsigned short",
                                                     "unsigned int",   "unsigned long", "unsigned short",
                                                     "unsigned short", "float",         "double"};
    return names.at(static_cast<std::size_t>(type));
}

class CallWriter {
public:
    CallWriter(const Program& program, const pp::WordSet& words)
        : has_templates_(traits_of(program.language).syntax.has_templates),
          has_long_long_(program.source.find("long long") != std::string::npos),
          has_half_(words.contains("_Float16") || words.contains("__bf16") || words.contains("__fp16")) {}

    std::string argument(const Argument& argument, std::size_t position) const {
        const std::string slot = fmt::format("tutti_arguments[{}]", position);
        const std::string_view type = c_type_of(argument.type);
        if (argument.is_scalar()) return fmt::format("*({}*){}", type, slot);
        if (!has_other_spellings(argument)) return fmt::format("*({}**){}", type, slot);
        if (!has_templates_) return fmt::format("*(void**){}", slot);
        const std::size_t size = size_of(argument.type);
        return fmt::format("tutti_array_of_size<{}, {}>{{*(void**){}}}", size, size * argument.lanes, slot);
    }

private:
    /// Such as `float4*`, `__half*` or `long long*`, which the compiler holds to be different types.
    bool has_other_spellings(const Argument& argument) const {
        const std::size_t size = size_of(argument.type);
        if (argument.lanes > 1) return true;
        if (is_floating(argument.type)) return size == 2 && (has_templates_ || has_half_);
        return (size == 8 && has_long_long_) || (has_templates_ && argument.type == ElementType::int8);
    }

    bool has_templates_;
    bool has_long_long_;
    bool has_half_;
};

}  // namespace

std::string host_entry_name(std::size_t stage) { return fmt::format("tutti_entry_{}", stage); }

std::string host_entries(const Job& job, Role role, const Program& program, const pp::WordSet& words) {
    const Code& code = code_of(job, role);
    const bool has_result = code.returns_time || role == Role::verifier;
    const CallWriter writer(program, words);
    std::string text = pp::line_marker(1, "<tutti>").append(strict_calls);
    for (std::size_t k = 0; k < code.stages.size(); ++k) {
        std::string arguments;
        std::string names;
        for (std::size_t position = 0; const std::uint32_t index : code.stages[k].arguments) {
            const Argument& argument = job.arguments.at(index);
            const char* comma = position == 0 ? "" : ", ";
            names += fmt::format("{}{}{} {}", comma, name_of(argument.type), argument.is_scalar() ? "" : "*",
                                 argument.name);
            arguments += comma + writer.argument(argument, position++);
        }
        // The name of the "file" is all that a diagnostic says of the call.
        text += pp::line_marker(1, fmt::format("{} {}({})>", host_call_name, program.functions[k], names));
        text += fmt::format("TUTTI_ENTRY {}(void** tutti_arguments) {{ {}{}({}); {}}}\n", host_entry_name(k),
                            has_result ? "return (double)" : "", program.functions[k], arguments,
                            has_result ? "" : "return 0; ");
    }
    return text;
}

std::string host_argument_fault(const Job& job, Role role) {
    for (const Stage& stage : code_of(job, role).stages) {
        for (const std::uint32_t index : stage.arguments) {
            const Argument& argument = job.arguments.at(index);
            if (argument.is_scalar() && argument.lanes > 1) {
                return fmt::format("host code cannot take the vector '{}' by value; give it a size of 1",
                                   argument.name);
            }
        }
    }
    return "";
}

}  // namespace tutti::detail
