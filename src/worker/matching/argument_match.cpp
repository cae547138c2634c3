#include "worker/matching/argument_match.h"

#include <fmt/core.h>

#include <algorithm>

#include "evaluation/launch_plan.h"
#include "job/c_types.h"
#include "job/document.h"
#include "job/signature.h"

namespace tutti::detail {
namespace {

using Effect = Mismatch::Effect;
using TakenKind = TakenType::Kind;

/// `position` counts the arguments that are passed.
bool is_tensor_map(const Job& job, const Stage& stage, Language language, std::size_t position) {
    return std::ranges::any_of(stage.tensor_maps, [&](const TensorMap& map) {
        const Stage before{.arguments = {stage.arguments.begin(), stage.arguments.begin() + map.slot}};
        return passed_arguments(job, before, language).size() == position;
    });
}

bool takes_tensor_map(const TakenType& taken) {
    constexpr std::size_t descriptor_bytes = 128;
    return taken.kind == TakenKind::other && (taken.is_pointer || taken.bytes == descriptor_bytes);
}

std::string with_lanes(std::string_view element, std::size_t lanes) {
    return lanes > 1 ? fmt::format("{}x{}", element, lanes) : std::string(element);
}

std::string given_in_words(const Argument& argument, const ItemType& item) {
    const std::string& type = item.name;
    if (argument.is_scalar() && item.is_struct()) return fmt::format("a {} of {} bytes", type, item.size);
    if (argument.is_scalar()) return "a scalar " + type;
    if (argument.memory == Memory::texture) return "a texture object";
    return fmt::format("{} array of {}", argument.memory == Memory::local ? "a local" : "an", type);
}

std::string taken_in_words(const TakenType& taken) {
    const char* pointer = taken.is_local ? "a local pointer" : "a pointer";
    if (taken.kind == TakenKind::other) {
        if (taken.is_pointer) return pointer;
        return taken.bytes > 0 ? fmt::format("a value of {} bytes", taken.bytes) : "a value";
    }
    const char* stem = taken.kind == TakenKind::integer    ? "int"
                       : taken.kind == TakenKind::floating ? "float"
                                                           : "bfloat";
    const std::string type =
        with_lanes(fmt::format("{}{}", stem, 8 * taken.element_bytes), taken.bytes / taken.element_bytes);
    return taken.is_pointer ? fmt::format("{} to {}", pointer, type) : "a scalar " + type;
}

/// Signedness does not count, and narrow floats often travel as their bits.
bool has_same_numbers(const Field& field, const TakenType& taken) {
    if (taken.element_bytes != size_of(field.type)) return false;
    const TakenKind kind = kind_of(field.type);
    const bool has_integer = kind == TakenKind::integer || taken.kind == TakenKind::integer;
    return kind == taken.kind || (taken.element_bytes <= 2 && has_integer);
}

bool has_same_elements(const ItemType& type, const TakenType& taken) {
    return std::ranges::all_of(type.fields,
                               [&](const Field& field) { return has_same_numbers(field, taken); });
}

std::optional<Effect> scalar_effect(const Argument& argument, const ItemType& type, const TakenType& taken) {
    const std::size_t bytes = type.size;
    const bool is_zero = !type.is_struct() && std::ranges::all_of(argument.value, [](const Expression& lane) {
        return lane.text == "0" || lane.text == "0.0";
    });
    if (taken.is_pointer) {
        if (bytes != sizeof(void*)) return Effect::fails;
        return is_zero ? std::nullopt : std::optional(Effect::misreads);
    }
    if (taken.bytes != 0 && taken.bytes != bytes) return Effect::fails;
    if (taken.kind == TakenKind::other || has_same_elements(type, taken)) return std::nullopt;
    if (argument.is_reinterpreted) return std::nullopt;
    return is_zero ? Effect::doubtful : Effect::misreads;
}

std::optional<Effect> element_effect(const Argument& argument, const ItemType& type, const TakenType& taken) {
    if (argument.is_reinterpreted) return std::nullopt;
    const std::size_t bytes = type.is_struct() ? type.size : size_of(type.fields.front().type);
    const bool takes_integers = taken.kind == TakenKind::integer;
    const bool takes_vectors = taken.bytes > taken.element_bytes;
    if (taken.kind == TakenKind::other || has_same_elements(type, taken)) return std::nullopt;
    if (takes_integers && taken.bytes == 1) return std::nullopt;
    // Only the kernel sees what is in these, so their type just counts the bytes.
    const bool is_only_room =
        argument.memory == Memory::local ||
        (argument.access == Access::scratch && argument.fill.kind == Contents::Kind::none);
    if (is_only_room) return taken.element_bytes <= bytes ? std::nullopt : std::optional(Effect::doubtful);
    const bool is_raw = bytes == 1 && (argument.fill.kind == Contents::Kind::raw_file ||
                                       argument.fill.kind == Contents::Kind::npy_file);
    // Kernels pack narrow elements into words, and move any through wide vectors.
    const bool may_pack = (bytes <= 2 && taken.element_bytes > bytes && (takes_integers || takes_vectors)) ||
                          (takes_integers && taken.bytes == 16);
    return is_raw || may_pack ? Effect::doubtful : Effect::misreads;
}

/// Nothing if it is harmless.
std::optional<Effect> effect_of_passing(const Argument& argument, const ItemType& type,
                                        const TakenType& taken) {
    if (argument.is_scalar()) return scalar_effect(argument, type, taken);
    const bool is_texture = argument.memory == Memory::texture;
    if (taken.is_pointer) {
        if (is_texture || taken.is_local != (argument.memory == Memory::local)) return Effect::misreads;
        return element_effect(argument, type, taken);
    }
    if (taken.bytes != 0 && taken.bytes != sizeof(void*)) return Effect::fails;
    // A struct may wrap a pointer, and an integer may hold an address.
    if (taken.kind == TakenKind::other) return std::nullopt;
    if (taken.kind != TakenKind::integer || taken.element_bytes != sizeof(void*)) return Effect::misreads;
    return is_texture ? std::nullopt : std::optional(Effect::doubtful);
}

Mismatch count_mismatch(const Stage& stage, const std::string& function,
                        const std::vector<const Argument*>& passed, const std::vector<TakenType>& taken) {
    std::vector<std::string> names(passed.size());
    std::ranges::transform(passed, names.begin(), &Argument::name);
    std::vector<std::string> types(taken.size());
    std::ranges::transform(taken, types.begin(), taken_in_words);
    return {Effect::fails, text_at(stage.function.origin,
                                   fmt::format("{} takes {} argument{} ({}), but the job passes {} ({})",
                                               function, taken.size(), taken.size() == 1 ? "" : "s",
                                               join(types, ", "), passed.size(), join(names, ", ")))};
}

bool spells_the_argument(const Argument* argument, const Declaration& declared) {
    if (argument->memory == Memory::texture || !argument->has_plain_type()) return false;
    return declared.is_simple && declared.is_pointer != argument->is_scalar() &&
           (declared.address_space == "local") == (argument->memory == Memory::local) &&
           job_type_of(declared.type, false) == with_lanes(name_of(argument->type), argument->lanes);
}

}  // namespace

std::vector<const Argument*> passed_arguments(const Job& job, const Stage& stage, Language language) {
    const KernelMemory& memory = traits_of(language).memory;
    std::vector<const Argument*> passed;
    for (const std::uint32_t position : stage.arguments) {
        const Argument& argument = job.arguments[position];
        if (argument.memory == Memory::local && memory.has_dynamic_shared_memory) continue;
        if (argument.memory == Memory::constant && memory.has_symbols) continue;
        passed.push_back(&argument);
    }
    return passed;
}

TakenType::Kind kind_of(ElementType type) {
    if (type == ElementType::bfloat16) return TakenKind::brain_float;
    return is_floating(type) ? TakenKind::floating : TakenKind::integer;
}

Mismatch::Effect as_weighed_by(const Job& job, Mismatch::Effect effect) {
    return effect == Effect::misreads && !job.verify.is_enabled ? Effect::doubtful : effect;
}

std::string text_at(const Origin& origin, std::string_view text) {
    return origin.line > 0 ? fmt::format("{}:{}: {}", origin.file, origin.line, text)
                           : fmt::format("{}: {}", origin.file, text);
}

Mismatches argument_mismatches(const Job& job, const Code& code, const Program& program, const Scope& scope,
                               const KernelSignatures& signatures) {
    Mismatches found;
    for (std::size_t entry = 0; entry < signatures.size(); ++entry) {
        const std::string& function = program.functions.at(entry);
        const std::vector<const Argument*> passed =
            passed_arguments(job, code.stages.at(entry), program.language);
        const std::vector<TakenType>& taken = signatures[entry];
        if (passed.size() != taken.size()) {
            found.push_back(count_mismatch(code.stages[entry], function, passed, taken));
            continue;
        }
        for (std::size_t k = 0; k < passed.size(); ++k) {
            if (is_tensor_map(job, code.stages[entry], program.language, k)) {
                if (takes_tensor_map(taken[k])) continue;
                const std::string cause =
                    fmt::format("'{}' is passed as a tensor map, but argument {} of {} is {}",
                                passed[k]->name, k + 1, function, taken_in_words(taken[k]));
                found.push_back({Effect::fails, text_at(passed[k]->origin, cause)});
                continue;
            }
            const Argument& argument = *passed[k];
            const ItemType type = item_type(argument, scope, program.language);
            const std::optional<Effect> effect = effect_of_passing(argument, type, taken[k]);
            if (!effect) continue;
            const bool is_other_view = taken[k].is_pointer && !argument.is_scalar() &&
                                       argument.memory != Memory::texture &&
                                       taken[k].is_local == (argument.memory == Memory::local);
            const std::string cause =
                fmt::format("'{}' is {}, but argument {} of {} is {}{}", argument.name,
                            given_in_words(argument, type), k + 1, function, taken_in_words(taken[k]),
                            is_other_view ? "; if that is meant, set reinterpret = true" : "");
            found.push_back({as_weighed_by(job, *effect), text_at(argument.origin, cause)});
        }
    }
    return found;
}

bool spells_the_arguments(const Job& job, const Code& code, const Program& program) {
    const std::vector<Signature> functions = outline_source(program.source).functions;
    for (std::size_t entry = 0; entry < code.stages.size(); ++entry) {
        const std::string name = program.functions.at(entry).substr(0, program.functions[entry].find('<'));
        if (std::ranges::count(functions, name, &Signature::name) != 1) return false;
        if (!code.stages[entry].tensor_maps.empty()) return false;
        const Signature& signature = *std::ranges::find(functions, name, &Signature::name);
        if (!std::ranges::equal(passed_arguments(job, code.stages[entry], program.language),
                                signature.parameters, spells_the_argument)) {
            return false;
        }
    }
    return true;
}

Mismatches symbol_mismatches(const Job& job, const Program& program, const Scope& scope,
                             const std::map<std::string, std::size_t>& sizes) {
    std::vector<std::string> names;
    names.reserve(sizes.size());
    for (const auto& variable : sizes) names.push_back(variable.first);
    Mismatches found;
    for (const Argument& argument : job.arguments) {
        if (argument.symbol.empty()) continue;
        const auto variable = sizes.find(argument.symbol);
        const std::size_t bytes = form_of(job, argument, scope, program.language).bytes();
        if (variable != sizes.end() && variable->second >= bytes) continue;
        const std::string cause = variable == sizes.end()
                                      ? fmt::format("{} has no symbol '{}'{}", program.name, argument.symbol,
                                                    suggest(argument.symbol, names))
                                      : fmt::format("the symbol '{}' holds {} bytes, but '{}' has {}",
                                                    argument.symbol, variable->second, argument.name, bytes);
        found.push_back({Effect::fails, text_at(argument.origin, cause)});
    }
    return found;
}

}  // namespace tutti::detail
