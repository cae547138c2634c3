#include "job/starter_types.h"

#include <fmt/core.h>

#include <algorithm>
#include <sstream>

#include "job/c_types.h"
#include "job/item_type.h"
#include "job/sections.h"

namespace tutti::detail {
namespace {

constexpr std::size_t deepest_definition = 16;

/// Nothing unless it is arithmetic on plain numbers.
std::optional<std::int64_t> constant_value(const std::string& text) {
    try {
        return evaluate_integer({text}, {});
    } catch (const InputError&) {
        return std::nullopt;
    }
}

}  // namespace

StarterType StarterTypes::of(const Declaration& declaration) {
    if (const std::optional<StarterType> type = resolve(declaration.type, 0)) return *type;
    if (warned_.insert(declaration.type).second) {
        warn(fmt::format("'{}' has the unknown type '{}', and is written as float32", declaration.name,
                         declaration.type));
    }
    return {"float32"};
}

std::optional<StarterType> StarterTypes::resolve(std::string name, std::size_t depth) {
    if (depth > deepest_definition) return std::nullopt;
    if (name.starts_with("struct ") || name.starts_with("enum ")) name.erase(0, name.find(' ') + 1);
    const auto& generic = signature_.template_parameters;
    if (std::ranges::count(generic, name, &Declaration::name) > 0) return StarterType{"float32"};
    if (parse_element_type(name) && name.ends_with("64")) return StarterType{name};
    if (outline_.structs.contains(name) && !parse_plain_type(name)) return add_struct(name, depth);
    if (const auto alias = outline_.aliases.find(name);
        alias != outline_.aliases.end() && !alias->second.is_pointer) {
        std::optional<StarterType> type = resolve(alias->second.type, depth + 1);
        if (!type || alias->second.vector_bytes.empty()) return type;
        const auto number = parse_element_type(type->name);
        const auto bytes = constant_value(expression_for(alias->second.vector_bytes));
        const std::string vector =
            number && bytes ? fmt::format("{}x{}", type->name, *bytes / size_of(*number)) : "";
        return parse_plain_type(vector) ? StarterType{vector} : type;
    }
    if (const auto macro = outline_.macros.find(name); macro != outline_.macros.end()) {
        if (!lists_name(outline_.overridable, name) || !job_type_of(macro->second, false))
            return resolve(macro->second, depth + 1);
        set_value(parameters_, name, macro->second);
        return StarterType{"{" + name + "}"};
    }
    const std::optional<std::string> known = job_type_of(name, false);
    return known ? std::optional(StarterType{*known}) : std::nullopt;
}

StarterType StarterTypes::add_struct(const std::string& name, std::size_t depth) {
    const auto [place, is_new] = structs_.try_emplace(name);
    StarterMembers& members = place->second;
    if (is_new) {
        std::string text = fmt::format("\n[types.{}]\n", name);
        for (const Declaration& member : outline_.structs.at(name)) {
            std::optional<StarterType> type = resolve(member.type, depth + 1);
            if (!type) type = member.stars > 0 ? StarterType{"void"} : of(member);
            text += member_entry(member, *type);
            members.emplace_back(member, *type);
        }
        sections_ += text;
    }
    const auto has_pointer = [](const auto& member) {
        return member.first.stars > 0 || member.second.has_pointers;
    };
    return {name, &members, std::ranges::any_of(members, has_pointer)};
}

std::string StarterTypes::member_entry(const Declaration& member, const StarterType& type) {
    const std::string name = toml_literal(type.name + std::string(member.stars, '*'));
    std::string keys;
    if (!member.extents.empty()) {
        std::vector<std::string> axes;
        axes.reserve(member.extents.size());
        for (const std::string& extent : member.extents) axes.push_back("(" + expression_for(extent) + ")");
        const std::optional<std::int64_t> length = constant_value(join(axes, " * "));
        for (const std::string& extent : length ? std::vector<std::string>() : member.extents) {
            std::istringstream words(extent);
            for (std::string word; words >> word;) {
                if (!is_identifier(word) || outline_.macros.contains(word) || !warned_.insert(word).second)
                    continue;
                warn(fmt::format("the size of '{}' needs {}, which is written as a parameter", member.name,
                                 word));
                set_value(parameters_, word, std::int64_t{1});
            }
        }
        keys += ", size = " + (length ? std::to_string(*length) : toml_literal(join(axes, " * ")));
    }
    if (const auto alignment = constant_value(expression_for(member.alignment)))
        keys += fmt::format(", align = {}", *alignment);
    return keys.empty() ? fmt::format("{} = {}\n", member.name, name)
                        : fmt::format("{} = {{ type = {}{} }}\n", member.name, name, keys);
}

std::string StarterTypes::expression_for(const std::string& text, std::size_t depth) const {
    constexpr std::size_t longest = 1000;
    std::istringstream words(text);
    std::string expression;
    for (std::string word; expression.size() < longest && words >> word;) {
        const auto macro = outline_.macros.find(word);
        if (macro != outline_.macros.end() && depth < 4 && find_value(outline_.defaults, word) == nullptr)
            word = "(" + expression_for(macro->second, depth + 1) + ")";
        expression += word == "/" ? "//" : word;
    }
    return expression;
}

}  // namespace tutti::detail
