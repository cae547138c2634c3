#include <fmt/core.h>

#include <algorithm>

#include "job/read_types.h"
#include "job/sections.h"

namespace tutti::detail {
namespace {

constexpr std::size_t max_axes = 8;

void read_struct_value(const Node& value, const ItemType& type, Argument& argument) {
    argument.fill = read_formulas(value, type);
    const std::vector<Contents> alone{argument.fill};
    const std::vector<Contents>& given = argument.fill.fields.empty() ? alone : argument.fill.fields;
    if (std::ranges::count(given, Contents::Kind::random, &Contents::kind) > 0)
        value.fail("a 'value' cannot be random");
    for (const Field& field : type.fields) {
        const auto gives_it = [&](const Contents& part) { return part_given_by(part, field).has_value(); };
        if (std::ranges::none_of(given, gives_it))
            value.fail(fmt::format("'value' gives nothing for '{}' of {}", field.path, type.name));
    }
}

void read_scalar(const Node& table, const ItemType& type, Argument& argument) {
    table.refuse({"access", "memory", "symbol", "filter", "border", "fill", "random_scale", "file", "member",
                  "expect", "expect_file", "expect_member", "rtol", "atol", "compare", "compare_fields"},
                 fmt::format("is for arrays, and '{}' has no 'size'", argument.name));
    const Node* value = table.find("value");
    if (value == nullptr) {
        table.fail(fmt::format("'{}' needs a 'size' (an array) or a 'value' (a scalar)", argument.name));
    }
    if (!type.is_struct()) table.refuse({"reinterpret"}, "is for arrays and structs");
    if (type.is_struct() || value->is_table()) return read_struct_value(*value, type, argument);
    const Field& field = type.fields.front();
    if (field.is_pointer && value->expression().text != "0")
        value->fail("a pointer on its own can only be 0, for null: pass the array itself instead");
    argument.value = value->expressions();
    if (argument.value.size() == 1) {
        if (argument.has_plain_type()) argument.value.assign(argument.lanes, value->expressions().front());
    } else if (argument.value.size() != field.count) {
        value->fail(
            fmt::format("'value' has {} elements, but the type has {}", argument.value.size(), field.count));
    }
}

/// `member_key` names the array in a .npz file.
Contents contents_in_file(const Node& table, const Node& file, const std::string& member_key,
                          const ItemType& type) {
    if (type.has_pointers()) file.fail(fmt::format("a file cannot hold the pointers of {}", type.name));
    const std::string path = file_key(file);
    const bool is_npy = path.ends_with(".npy") || path.ends_with(".NPY");
    Contents contents{is_npy ? Contents::Kind::npy_file : Contents::Kind::raw_file, {path, file.origin}};
    if (!path.ends_with(".npz") && !path.ends_with(".NPZ")) return contents;
    contents.kind = Contents::Kind::npy_file;
    contents.member = (table.find(member_key) != nullptr ? table.at(member_key) : table.at("name")).text();
    return contents;
}

void read_fill(const Node& table, const ItemType& type, Argument& argument) {
    if (argument.access == Access::write) {
        table.refuse({"fill", "file"},
                     "has no effect on a 'write' array, which is poisoned; use access = \"read_write\"");
    }
    if (const Node* file = table.find("file")) {
        table.refuse({"fill"}, "cannot go with 'file'");
        argument.fill = contents_in_file(table, *file, "member", type);
    } else if (const Node* fill = table.find("fill")) {
        argument.fill = read_formulas(*fill, type);
    }
    if (argument.fill.member.empty()) table.refuse({"member"}, "needs a .npz 'file'");
    if (argument.fill.kind != Contents::Kind::random &&
        std::ranges::count(argument.fill.fields, Contents::Kind::random, &Contents::kind) == 0)
        table.refuse({"random_scale"}, "needs fill = \"random\"");
    if (const Node* scale = table.find("random_scale")) argument.fill.random_scale = scale->positive_amount();
}

/// "n", "1:-1" or ":".
Slice read_slice(const Node& node) {
    const Expression whole = node.expression();
    const std::size_t colon = whole.text.find(':');
    if (colon == std::string::npos) return {{}, whole};
    if (whole.text.find(':', colon + 1) != std::string::npos)
        node.fail_wanting("a length, or \"start:stop\"");
    const auto end_in = [&](const std::string& text) {
        return Expression{text.substr(std::min(text.find_first_not_of(' '), text.size())), whole.origin};
    };
    return {end_in(whole.text.substr(0, colon)), end_in(whole.text.substr(colon + 1))};
}

void read_compared_part(const Node& table, const ItemType& type, Argument& argument) {
    if (const Node* compare = table.find("compare")) {
        for (const Node* axis : compare->elements()) argument.compared.push_back(read_slice(*axis));
        if (argument.compared.size() != argument.shape.size()) {
            compare->fail(fmt::format("'compare' has {} axes, but 'size' has {}", argument.compared.size(),
                                      argument.shape.size()));
        }
    }
    const Node* fields = table.find("compare_fields");
    if (fields == nullptr) return;
    argument.compared_fields = fields->texts();
    if (argument.compared_fields.empty()) fields->fail_wanting("one or more fields");
    for (const std::string& path : argument.compared_fields) {
        if (std::ranges::none_of(type.fields, [&](const Field& field) { return field.lies_in(path); }))
            fields->fail(fmt::format("{} has no field '{}'", type.name, path));
    }
}

void read_expectation(const Node& table, const ItemType& type, Argument& argument) {
    if (!argument.is_output()) {
        table.refuse({"expect", "expect_file", "rtol", "atol", "compare", "compare_fields"},
                     "is for outputs: set access to \"write\" or \"read_write\"");
    }
    if (const Node* file = table.find("expect_file")) {
        table.refuse({"expect"}, "cannot go with 'expect_file'");
        argument.expect = contents_in_file(table, *file, "expect_member", type);
    } else if (const Node* expect = table.find("expect")) {
        argument.expect = read_formulas(*expect, type);
        if (argument.expect.kind == Contents::Kind::random)
            argument.expect = {Contents::Kind::expression, expect->expression()};
        if (std::ranges::count(argument.expect.fields, Contents::Kind::random, &Contents::kind) > 0)
            expect->fail("an 'expect' cannot be random");
    }
    if (argument.expect.member.empty()) table.refuse({"expect_member"}, "needs a .npz 'expect_file'");
    if (const Node* rtol = table.find("rtol")) argument.rtol = rtol->amount();
    if (const Node* atol = table.find("atol")) argument.atol = atol->amount();
    read_compared_part(table, type, argument);
}

void read_texture(const Node& table, const ItemType& type, Argument& argument) {
    if (type.is_struct() || type.has_pointers()) table.at("type").fail("a texture holds numbers or vectors");
    if (argument.shape.size() > 2) table.at("size").fail("a texture has 1 or 2 axes");
    table.refuse({"symbol"}, "cannot go with memory = \"texture\"");
    if (const Node* filter = table.find("filter")) {
        argument.linear_filter = filter->choice({"nearest", "linear"}) == 1;
        if (argument.linear_filter && !is_floating(type.fields.front().type)) {
            filter->fail("a linear filter needs a floating-point type");
        }
    }
    if (const Node* border = table.find("border"))
        argument.zero_border = border->choice({"clamp", "zero"}) == 1;
}

void read_memory(const Node& table, const ItemType& type, Argument& argument) {
    if (const Node* memory = table.find("memory")) {
        argument.memory = static_cast<Memory>(memory->choice({"global", "constant", "local", "texture"}));
    }
    if (argument.memory == Memory::texture) {
        read_texture(table, type, argument);
    } else {
        table.refuse({"filter", "border"}, "needs memory = \"texture\"");
    }
    if (argument.memory == Memory::local) {
        table.refuse({"access", "symbol", "fill", "file"}, "has no effect on local memory");
    }
    if (argument.memory == Memory::constant) argument.symbol = argument.name;
    if (const Node* symbol = table.find("symbol")) argument.symbol = symbol->text();
    if (argument.access != Access::read && (argument.memory != Memory::global || !argument.symbol.empty())) {
        table.at("access").fail("constant memory and textures can only be read");
    }
}

void read_array(const Node& table, const ItemType& type, Argument& argument) {
    table.refuse({"value"}, "is for scalars; an array takes 'fill'");
    const Node& size = table.at("size");
    argument.shape = size.expressions();
    if (argument.shape.empty() || argument.shape.size() > max_axes) {
        size.fail(fmt::format("'size' must have 1 to {} axes", max_axes));
    }
    if (const Node* access = table.find("access")) {
        argument.access = static_cast<Access>(access->choice({"read", "write", "read_write", "scratch"}));
    }
    read_memory(table, type, argument);
    read_fill(table, type, argument);
    read_expectation(table, type, argument);
}

Argument read_argument(const Node& table, const std::vector<StructType>& structs, const Job& job) {
    table.allow_only({"name",    "type",           "size",        "value",         "access",       "memory",
                      "symbol",  "filter",         "border",      "fill",          "random_scale", "file",
                      "member",  "expect",         "expect_file", "expect_member", "rtol",         "atol",
                      "compare", "compare_fields", "passed",      "reinterpret"});
    const Node& name = table.at("name");
    Argument argument{.name = name.text(), .origin = table.origin};
    if (!is_identifier(argument.name)) name.fail_wanting("ASCII letters, digits and _, with no digit first");
    if (std::ranges::find(job.arguments, argument.name, &Argument::name) != job.arguments.end()) {
        name.fail(fmt::format("there is already an argument named '{}'", argument.name));
    }
    const ItemType type = read_type(table.at("type"), structs, job, argument);
    if (const Node* passed = table.find("passed")) argument.is_passed = passed->flag();
    if (const Node* reinterpret = table.find("reinterpret")) argument.is_reinterpreted = reinterpret->flag();
    if (table.find("size") != nullptr) {
        read_array(table, type, argument);
    } else {
        read_scalar(table, type, argument);
    }
    return argument;
}

void mark_pointer_targets(const Contents& contents, std::vector<Argument>& arguments) {
    for (const Contents& field : contents.fields) mark_pointer_targets(field, arguments);
    if (contents.kind != Contents::Kind::address) return;
    for (const std::string& name : names_in(contents.text)) {
        const auto target = std::ranges::find(arguments, name, &Argument::name);
        if (target == arguments.end() || target->is_scalar()) continue;
        if (target->memory != Memory::global)
            fail_at(contents.text.origin,
                    fmt::format("a pointer cannot reach '{}': it is not in global memory", name));
        target->is_pointed_at = true;
    }
}

}  // namespace

void read_arguments(const Node& root, Job& job) {
    const std::vector<StructType> structs = read_structs(root);
    for (const Node* table : repeated_section(root, "arguments")) {
        job.arguments.push_back(read_argument(*table, structs, job));
    }
    for (const Argument& argument : job.arguments) {
        mark_pointer_targets(argument.fill, job.arguments);
        mark_pointer_targets(argument.expect, job.arguments);
    }
    // One that no argument uses may still be wrong.
    for (const StructType& declared : structs)
        first_item_type(job, {.type_text = {declared.name, root.at("types").origin}, .structs = structs});
}

}  // namespace tutti::detail
