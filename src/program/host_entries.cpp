#include "program/host_entries.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <optional>
#include <utility>

#include "job/c_types.h"
#include "job/document.h"
#include "job/item_type.h"
#include "job/signature.h"
#include "job/t1_reader.h"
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

// These come only with the calls that need them.
constexpr std::string_view cpp_conversions = R"(
#pragma GCC diagnostic ignored "-Winvalid-offsetof"
template <class tutti_type> struct tutti_kind { enum { tutti_value = 0 }; };
template <class tutti_type> struct tutti_kind<const tutti_type> : tutti_kind<tutti_type> {};
template <class tutti_type, decltype(sizeof 0) tutti_n> struct tutti_kind<tutti_type[tutti_n]> : tutti_kind<tutti_type> {};
template <class tutti_type, decltype(sizeof 0) tutti_n> struct tutti_kind<const tutti_type[tutti_n]> : tutti_kind<tutti_type> {};
#define TUTTI_KIND_IS(type, kind) template <> struct tutti_kind<type> { enum { tutti_value = kind }; };
TUTTI_KIND_IS(int, 1) TUTTI_KIND_IS(unsigned, 1) TUTTI_KIND_IS(long, 1) TUTTI_KIND_IS(unsigned long, 1)
TUTTI_KIND_IS(long long, 1) TUTTI_KIND_IS(unsigned long long, 1) TUTTI_KIND_IS(float, 2) TUTTI_KIND_IS(double, 2)
#define TUTTI_KIND(member) tutti_kind<decltype(member)>::tutti_value
template <template <class> class tutti_check> struct tutti_checked_value {
    void* tutti_address;
    template <class tutti_type> operator tutti_type&() const {
        return (void)sizeof(tutti_check<tutti_type>), *static_cast<tutti_type*>(tutti_address);
    }
};
template <template <class> class tutti_check> struct tutti_checked_array {
    void* tutti_address;
    operator void*() const { return tutti_address; }
    template <class tutti_type, class = decltype(sizeof(tutti_type))> operator tutti_type*() const {
        return (void)sizeof(tutti_check<tutti_type>), static_cast<tutti_type*>(tutti_address);
    }
};
)";

constexpr std::string_view c_conversions = R"(
#define TUTTI_KIND_IS(type, kind) type: kind, type*: kind
#define TUTTI_KIND(member) _Generic(member, TUTTI_KIND_IS(int, 1), TUTTI_KIND_IS(unsigned, 1), TUTTI_KIND_IS(long, 1), \
    TUTTI_KIND_IS(unsigned long, 1), TUTTI_KIND_IS(long long, 1), TUTTI_KIND_IS(unsigned long long, 1), \
    TUTTI_KIND_IS(float, 2), TUTTI_KIND_IS(double, 2), default: 0)
)";

/// A number as it travels in C. Floats that C lacks travel as their bits.
std::string_view c_type_of(ElementType type) {
    constexpr std::array<std::string_view, 15> names{
        "signed char",    "short",        "int",           "long",           "unsigned char",
        "unsigned short", "unsigned int", "unsigned long", "unsigned short", "unsigned short",
        "float",          "double",       "unsigned char", "unsigned char",  "unsigned char"};
    return names.at(static_cast<std::size_t>(type));
}

/// Statements that hold only if `tutti_type` is laid out as the job says.
using Assertions = std::string;

/// 1 for an integer and 2 for a float, as TUTTI_KIND has it. In C, it cannot tell a pointer from an array.
int wrong_kind_for(const Field& field) { return field.is_pointer ? -1 : is_floating(field.type) ? 1 : 2; }

/// Writes the arguments of one call, and what must be declared before it.
class CallWriter {
public:
    CallWriter(const Program& program, const pp::WordSet& words)
        : program_(program),
          syntax_(traits_of(program.language).syntax),
          has_long_long_(mentions("long long")),
          has_half_(mentions("_Float16") || mentions("__bf16") || mentions("__fp16") ||
                    words.contains("_Float16") || words.contains("__bf16") || words.contains("__fp16")),
          has_vectors_(mentions("vector_size") || mentions("vector_type") || mentions("intrin.h") ||
                       mentions("arm_neon.h")) {}

    std::string argument(const Argument& argument, const ItemType& type, std::size_t stage,
                         std::size_t position) {
        const Field& field = type.fields.front();
        const Slot slot{argument, type, stage, position, fmt::format("tutti_arguments[{}]", position)};
        const std::string_view number = c_type_of(field.type);
        if (argument.is_scalar()) {
            if (type.is_struct() || field.count > 1) return checked_value(slot);
            if (field.is_pointer) return syntax_.has_templates ? "nullptr" : "(void*)0";
            return fmt::format("*({}*){}", number, slot.text);
        }
        if (argument.is_reinterpreted) return checked_array(slot, "");
        if (type.is_struct()) return checked_array(slot, layout_assertions(slot));
        const std::size_t size = size_of(field.type);
        if (field.is_complex || field.is_pointer || field.type >= ElementType::float8_e4m3) {
            return checked_array(
                slot, assertion(fmt::format("sizeof(tutti_type) == {} || sizeof(tutti_type) == {}", size,
                                            type.size),
                                fmt::format("{} is an array of {}", argument.name, type.name)));
        }
        if (const Declaration* declared = has_vectors_ ? unfamiliar_pointer(slot) : nullptr)
            return numbers_or_vectors(slot, *declared);
        if (!has_other_spellings(field)) return fmt::format("*({}**){}", number, slot.text);
        if (!syntax_.has_templates) return fmt::format("*(void**){}", slot.text);
        return fmt::format("tutti_array_of_size<{}, {}>{{*(void**){}}}", size, type.size, slot.text);
    }

    /// What the arguments since the last call need.
    std::string take_declarations() { return std::exchange(declarations_, ""); }
    /// What all calls need.
    std::string conversions() const {
        if (declared_count_ == 0) return "";
        return std::string(syntax_.has_templates ? cpp_conversions : c_conversions) + macros_;
    }

private:
    struct Slot {
        const Argument& argument;
        const ItemType& type;
        std::size_t stage;
        std::size_t position;
        std::string text;
    };

    Assertions assertion(const std::string& condition, const std::string& message) const {
        return fmt::format("{}({}, \"{}\"); ", syntax_.has_templates ? "static_assert" : "_Static_assert",
                           condition, message);
    }

    bool mentions(std::string_view text) const { return program_.source.find(text) != std::string::npos; }

    /// Such as `float4*`, `__half*` or `long long*`, which the compiler holds to be different types.
    bool has_other_spellings(const Field& field) const {
        const std::size_t size = size_of(field.type);
        if (field.count > 1) return true;
        if (is_floating(field.type)) return size == 2 && (syntax_.has_templates || has_half_);
        return (size == 8 && has_long_long_) || (syntax_.has_templates && field.type == ElementType::int8);
    }

    /// C cannot deduce what a function takes, so its text must tell. Null if it does not, or in several ways.
    const Declaration* declaration_of(const Slot& slot) {
        if (!outline_)
            outline_ = syntax_.is_c_like ? outline_source(program_.source) : outline_fortran(program_.source);
        std::string name = program_.functions[slot.stage];
        name = name.substr(0, name.find('<'));
        name.erase(0, name.rfind(':') + 1);
        const Declaration* found = nullptr;
        for (const Signature& function : outline_->functions) {
            if (function.name != name || slot.position >= function.parameters.size()) continue;
            const Declaration& parameter = function.parameters[slot.position];
            if (found != nullptr && found->type != parameter.type) return nullptr;
            if (std::ranges::count(function.template_parameters, parameter.type, &Declaration::name) > 0)
                return nullptr;
            found = &parameter;
        }
        return found;
    }

    const Declaration* unfamiliar_pointer(const Slot& slot) {
        const Declaration* declared = declaration_of(slot);
        if (declared == nullptr || !declared->is_pointer || !declared->is_simple || declared->type == "void")
            return nullptr;
        const auto known = parse_plain_type(job_type_of(declared->type, false).value_or(""));
        const bool is_number = known && known->second == 1;
        return is_number || has_other_spellings({.type = slot.type.fields.front().type}) ? nullptr : declared;
    }

    Assertions layout_assertions(const Slot& slot) const {
        const std::string subject = fmt::format("in the job, {} is {}", slot.argument.name, slot.type.name);
        Assertions text = assertion(fmt::format("sizeof(tutti_type) == {}", slot.type.size),
                                    fmt::format("{}, of {} bytes", subject, slot.type.size));
        for (const Field& field : slot.type.fields) {
            if (!slot.type.is_struct() || slot.argument.is_reinterpreted) break;
            std::string path = field.path;
            if (!syntax_.is_c_like) path = lower_case(path);
            text += assertion(
                fmt::format(
                    "__builtin_offsetof(tutti_type, {0}) == {1} && sizeof(((tutti_type*)0)->{0}) == {2} && "
                    "TUTTI_KIND(((tutti_type*)0)->{0}) != {3}",
                    path, field.offset, field.stored_size(), wrong_kind_for(field)),
                fmt::format("{}, whose {} is {} x {} at byte {}", subject, field.path, field.count,
                            field.is_pointer ? "a pointer" : name_of(field.type), field.offset));
        }
        return text;
    }

    /// Gives the name of a template that makes the assertions.
    std::string declare_check(const Assertions& assertions) {
        const std::size_t number = declared_count_++;
        declarations_ +=
            fmt::format("template <class tutti_type> struct tutti_check_{} {{ {}}}; ", number, assertions);
        return fmt::format("tutti_check_{}", number);
    }

    /// A statement expression, since `tutti_type` is another for each argument.
    std::string checked_in_c(const std::string& type, const Assertions& assertions,
                             const std::string& value) {
        ++declared_count_;
        return fmt::format("__extension__({{ typedef {} tutti_type; {}{}; }})", type, assertions, value);
    }

    std::string checked_value(const Slot& slot) {
        const Assertions assertions = layout_assertions(slot);
        if (syntax_.has_templates)
            return fmt::format("tutti_checked_value<{}>{{{}}}", declare_check(assertions), slot.text);
        const Declaration* declared = declaration_of(slot);
        if (declared == nullptr || declared->is_pointer) {
            return checked_in_c(
                "int",
                assertion("0", fmt::format("found no parameter that takes {} by value", slot.argument.name)),
                "0");
        }
        return checked_in_c(declared->type, assertions, "*(tutti_type*)" + slot.text);
    }

    std::string checked_array(const Slot& slot, const Assertions& assertions) {
        std::string address = "*(void**)" + slot.text;
        if (syntax_.has_templates)
            return fmt::format("tutti_checked_array<{}>{{{}}}", declare_check(assertions), address);
        const Declaration* declared = assertions.empty() ? nullptr : declaration_of(slot);
        if (declared == nullptr || declared->type == "void" || !declared->is_pointer || !declared->is_simple)
            return address;
        std::string checked = checked_in_c(declared->type, assertions, address);
        if (syntax_.is_c_like) return checked;
        // Only gfortran declares Fortran's types to C.
        std::string name = fmt::format("TUTTI_ARGUMENT_{}", declared_count_);
        macros_ +=
            fmt::format("#ifdef __GFORTRAN_FLOAT_COMPLEX\n#define {0} {1}\n#else\n#define {0} {2}\n#endif\n",
                        name, checked, address);
        return name;
    }

    /// Takes the array as a pointer to vectors of its numbers, if that is what the function declares.
    std::string numbers_or_vectors(const Slot& slot, const Declaration& declared) {
        const ElementType type = slot.type.fields.front().type;
        std::vector<std::string_view> numbers{c_type_of(type)};
        // Intrinsics keep all integers in vectors of long long.
        if (!is_floating(type)) numbers.emplace_back("long long");
        const auto is_type = [&](const std::string& other) {
            return syntax_.has_templates ? fmt::format("__is_same(const tutti_type, const {})", other)
                                         : fmt::format("__builtin_types_compatible_p(tutti_type, {})", other);
        };
        std::string typedefs;
        std::vector<std::string> choices{is_type(std::string(numbers.front()))};
        for (const std::string_view number : numbers) {
            for (std::size_t bytes = std::max<std::size_t>(8, size_of(type)); bytes <= 256; bytes *= 2) {
                const std::string name = fmt::format("tutti_vector_{}", choices.size());
                typedefs +=
                    fmt::format("typedef {} {} __attribute__((vector_size({}))); ", number, name, bytes);
                choices.push_back(is_type(name));
            }
        }
        choices.push_back(
            fmt::format("sizeof(tutti_type) == {} && TUTTI_KIND(((tutti_box*)0)->tutti_item) != {}",
                        slot.type.size, wrong_kind_for(slot.type.fields.front())));
        const Assertions assertions =
            typedefs + "typedef struct { tutti_type tutti_item; } tutti_box; " +
            assertion(join(choices, " || "),
                      fmt::format("{} is an array of {}", slot.argument.name, slot.type.name));
        if (syntax_.has_templates) return checked_array(slot, assertions);
        return checked_in_c(declared.type, assertions, "*(void**)" + slot.text);
    }

    const Program& program_;
    const SourceSyntax& syntax_;
    bool has_long_long_;
    bool has_half_;
    bool has_vectors_;
    std::optional<SourceOutline> outline_;
    std::string declarations_;
    std::string macros_;
    std::size_t declared_count_ = 0;
};

}  // namespace

std::string host_entry_name(std::size_t stage) { return fmt::format("tutti_entry_{}", stage); }

std::string host_entries(const Job& job, Role role, const Program& program, const pp::WordSet& words,
                         const Scope& scope) {
    const Code& code = code_of(job, role);
    const bool has_result = code.returns_time || role == Role::verifier;
    CallWriter writer(program, words);
    std::string text;
    for (std::size_t k = 0; k < code.stages.size(); ++k) {
        std::string arguments;
        std::string names;
        for (std::size_t position = 0; const std::uint32_t index : code.stages[k].arguments) {
            const Argument& argument = job.arguments.at(index);
            const ItemType type = item_type(argument, scope);
            const char* comma = position == 0 ? "" : ", ";
            names +=
                fmt::format("{}{}{} {}", comma, type.name, argument.is_scalar() ? "" : "*", argument.name);
            arguments += comma + writer.argument(argument, type, k, position++);
        }
        // The name of the "file" is all that a diagnostic says of the call.
        text += pp::line_marker(1, fmt::format("{} {}({})>", host_call_name, program.functions[k], names));
        text +=
            fmt::format("{}TUTTI_ENTRY {}(void** tutti_arguments) {{ {}{}({}); {}}}\n",
                        writer.take_declarations(), host_entry_name(k), has_result ? "return (double)" : "",
                        program.functions[k], arguments, has_result ? "" : "return 0; ");
    }
    return pp::line_marker(1, "<tutti>").append(strict_calls) + writer.conversions() + text;
}

}  // namespace tutti::detail
