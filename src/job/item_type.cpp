#include "job/item_type.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <set>

#include "job/c_types.h"
#include "job/problem.h"
#include "job/sections.h"

namespace tutti::detail {
namespace {

constexpr std::size_t max_struct_nesting = 16;
constexpr std::size_t max_struct_fields = 4096;
constexpr std::size_t max_struct_bytes = std::size_t{1} << 24;

std::size_t rounded_up(std::size_t size, std::size_t unit) { return (size + unit - 1) / unit * unit; }

class TypeResolver {
public:
    TypeResolver(const Argument& argument, const Scope& scope, std::optional<Language> language)
        : structs_(argument.structs),
          scope_(scope),
          is_host_(!language || is_host_code(*language)),
          pads_(language && traits_of(*language).memory.pads_three_lanes) {}

    ItemType plain(ElementType type, std::size_t lanes) const {
        Field field{.type = part_of(type), .is_complex = is_complex(type)};
        field.count = field.lanes = field.is_complex ? 2 : lanes;
        field.stored_lanes = field.lanes == 3 && pads_ ? 4 : field.lanes;
        const std::size_t size = field.stored_size();
        // A vector is aligned to its size: in OpenCL always, elsewhere up to 16 bytes.
        std::size_t alignment = pads_ ? size : std::min<std::size_t>(size, 16);
        if (field.stored_lanes == 3 || (field.is_complex && is_host_)) alignment = size_of(field.type);
        const std::string name(name_of(type));
        return {lanes > 1 ? fmt::format("{}x{}", name, lanes) : name, {field}, size, alignment};
    }

    ItemType resolve(const Expression& text, std::size_t depth = 0) const {
        const std::string name = interpolate(text, scope_);
        if (name.ends_with('*')) {
            std::string target = name.substr(0, name.find_last_not_of("* ") + 1);
            if (target != "void" && find_struct(target) == nullptr) number_type(target, text);
            return {name, {{.type = ElementType::uint64, .is_pointer = true}}, sizeof(void*), alignof(void*)};
        }
        const StructType* declared = find_struct(name);
        if (declared == nullptr) return number_type(name, text);
        if (depth == max_struct_nesting) {
            fail_at(text.origin,
                    fmt::format("'{}' contains itself, or is nested over {} deep", name, max_struct_nesting));
        }
        ItemType type{name};
        for (const StructMember& member : declared->members) add_member(type, member, depth);
        type.size = rounded_up(type.size, type.alignment);
        return type;
    }

private:
    const StructType* find_struct(const std::string& name) const {
        const auto found = std::ranges::find(structs_, name, &StructType::name);
        return found == structs_.end() ? nullptr : &*found;
    }

    ItemType number_type(const std::string& name, const Expression& text) const {
        auto found = parse_plain_type(name);
        // A parameter that names a type to the source spells it as C does.
        if (!found && text.text.starts_with('{'))
            found = parse_plain_type(job_type_of(name, false).value_or(""));
        if (found) return plain(found->first, found->second);
        std::vector<std::string> known = element_type_names();
        for (const StructType& declared : structs_) known.push_back(declared.name);
        fail_at(
            text.origin,
            fmt::format("unknown type '{}'{}; the types are {}, and a vector has 2, 3, 4, 8 or 16 lanes",
                        name, text.text.find('{') == std::string::npos ? "" : " from \"" + text.text + "\"",
                        join(known, ", ")));
    }

    void add_member(ItemType& outer, const StructMember& member, std::size_t depth) const {
        const ItemType inner = resolve(member.type, depth + 1);
        const std::int64_t length = member.size.empty() ? 1 : evaluate_integer(member.size, scope_);
        if (length < 1)
            fail_at(member.size.origin, fmt::format("'{}' must have a size of 1 or more", member.name));
        const std::size_t copies = inner.is_struct() ? length : 1;
        if (static_cast<std::size_t>(length) > (max_struct_bytes - outer.size) / inner.size ||
            outer.fields.size() + copies * inner.fields.size() > max_struct_fields) {
            fail_at(member.type.origin, fmt::format("'{}' is over the limit of {} fields or {} bytes",
                                                    outer.name, max_struct_fields, max_struct_bytes));
        }
        const std::size_t alignment = member.alignment > 0 ? member.alignment : inner.alignment;
        const std::size_t start = rounded_up(outer.size, alignment);
        for (std::size_t k = 0; k < copies; ++k) {
            const std::string name =
                member.size.empty() ? member.name : fmt::format("{}[{}]", member.name, k);
            for (Field field : inner.fields) {
                field.path = inner.is_struct() ? name + "." + field.path : member.name;
                if (!inner.is_struct()) field.count *= length;
                field.offset += start + k * inner.size;
                field.packed_offset = outer.fields.empty() ? 0 : outer.packed_size();
                outer.fields.push_back(std::move(field));
            }
        }
        outer.size = start + length * inner.size;
        outer.alignment = std::max(outer.alignment, alignment);
    }

    const std::vector<StructType>& structs_;
    const Scope& scope_;
    bool is_host_;
    bool pads_;
};

NamedValues first_configuration(const Job& job) {
    NamedValues values = values_at(job.parameters, Point(job.parameters.size()));
    for (const auto& [name, value] : job.baseline) set_value(values, name, value);
    return values;
}

}  // namespace

bool Field::lies_in(std::string_view outer) const {
    if (outer.empty()) return true;
    std::string_view rest = path;
    for (const char letter : outer) {
        if (letter == '.' && rest.starts_with('[')) rest.remove_prefix(rest.find(']') + 1);
        if (!rest.starts_with(letter)) return false;
        rest.remove_prefix(1);
    }
    return rest.empty() || rest.starts_with('.') || rest.starts_with('[');
}

bool ItemType::has_pointers() const { return std::ranges::any_of(fields, &Field::is_pointer); }

const Field* ItemType::find(std::string_view path) const {
    const auto found = std::ranges::find(fields, path, &Field::path);
    return found == fields.end() ? nullptr : &*found;
}

std::string ItemType::signature() const {
    std::string text;
    for (const Field& field : fields)
        text += fmt::format("{} {} {} {};", field.path, name_of(field.type), field.count, field.lanes);
    return text;
}

std::optional<std::pair<ElementType, std::uint32_t>> parse_plain_type(std::string_view name) {
    if (const auto type = parse_element_type(name)) return std::pair(*type, 1U);
    const std::size_t mark = name.rfind('x');
    if (mark == std::string_view::npos) return std::nullopt;
    const auto type = parse_element_type(name.substr(0, mark));
    const std::string lanes(name.substr(mark + 1));
    if (!type || is_complex(*type) || !lists_name({"2", "3", "4", "8", "16"}, lanes)) return std::nullopt;
    return std::pair(*type, static_cast<std::uint32_t>(std::stoi(lanes)));
}

ItemType item_type(const Argument& argument, const Scope& scope, std::optional<Language> language) {
    const TypeResolver resolver(argument, scope, language);
    return argument.has_plain_type() ? resolver.plain(argument.type, argument.lanes)
                                     : resolver.resolve(argument.type_text);
}

std::vector<std::string> names_in_type(const Argument& argument) {
    std::set<std::string> names;
    const auto add = [&](const Expression& expression) {
        for (std::string& name : names_in(expression)) names.insert(std::move(name));
    };
    std::ranges::for_each(interpolated_parts(argument.type_text), add);
    for (const StructType& declared : argument.structs) {
        for (const StructMember& member : declared.members) {
            std::ranges::for_each(interpolated_parts(member.type), add);
            if (!member.size.empty()) add(member.size);
        }
    }
    return {names.begin(), names.end()};
}

Scope first_scope(const Job& job) {
    return scope_of(values_at(job.constants, Point(job.constants.size())), generic_device())
        .add(first_configuration(job));
}

ScopeSample sample_scopes(const Job& job, const std::vector<std::string>& names) {
    constexpr std::size_t most = 4096;
    ScopeSample sample{{NamedValues()}};
    sample.is_complete =
        std::ranges::none_of(names, [](const std::string& name) { return name.starts_with("device."); });
    for (const auto* list : {&job.constants, &job.parameters}) {
        for (const Parameter& varied : *list) {
            if (!lists_name(names, varied.name)) continue;
            std::vector<NamedValues> extended;
            for (const NamedValues& changes : sample.changes) {
                for (std::size_t k = 0; k < varied.values.size() && extended.size() < most; ++k)
                    extended.emplace_back(changes).emplace_back(varied.name, varied.values[k]);
            }
            sample.is_complete &= extended.size() < most;
            sample.changes = std::move(extended);
        }
    }
    return sample;
}

ItemType first_item_type(const Job& job, const Argument& argument) {
    if (argument.has_plain_type()) return item_type(argument, {});
    Scope scope = first_scope(job);
    try {
        return item_type(argument, scope);
    } catch (const InputError&) {
        // A restriction may rule out the values that make no type.
        for (const NamedValues& changes : sample_scopes(job, names_in_type(argument)).changes) {
            try {
                return item_type(argument, scope.add(changes));
            } catch (const InputError&) {
                continue;
            }
        }
        throw;
    }
}

Scope with_first_types(const Job& job, Scope scope) {
    const NamedValues first = first_configuration(job);
    for (const Argument& argument : job.arguments) {
        for (const std::string& name : names_in_type(argument)) {
            if (const Value* value = find_value(first, name)) scope.values[name] = *value;
        }
    }
    return scope;
}

std::optional<FieldPart> part_given_by(const Contents& contents, const Field& field) {
    if (contents.kind == Contents::Kind::none) return std::nullopt;
    if (field.is_pointer != (contents.kind == Contents::Kind::address)) return std::nullopt;
    const std::string& path = contents.member;
    const FieldPart real{0, 2, field.count / 2};
    if (field.lies_in(path))
        return field.is_complex && contents.kind != Contents::Kind::random ? real
                                                                           : FieldPart{0, 1, field.count};
    if (!path.starts_with(field.path)) return std::nullopt;
    const std::string_view rest = std::string_view(path).substr(field.path.size());
    const std::string dot = field.path.empty() ? "" : ".";
    if (field.is_complex && rest == dot + "real") return real;
    if (field.is_complex && rest == dot + "imag") return FieldPart{1, 2, field.count / 2};
    std::size_t index = 0;
    const char* end = rest.data() + rest.size() - 1;
    if (!rest.starts_with('[') || std::from_chars(rest.data() + 1, end, index).ptr != end ||
        index >= field.count)
        return std::nullopt;
    return FieldPart{index, 1, 1};
}

std::vector<Expression> expressions_in(const Contents& contents) {
    if (contents.kind == Contents::Kind::expression || contents.kind == Contents::Kind::address)
        return {contents.text};
    std::vector<Expression> expressions;
    for (const Contents& field : contents.fields) {
        if (field.kind != Contents::Kind::random) expressions.push_back(field.text);
    }
    return expressions;
}

}  // namespace tutti::detail
