#include <fmt/core.h>

#include <algorithm>

#include "job/sections.h"

namespace tutti::detail {
namespace {

constexpr std::size_t max_axes = 8;

void read_type(const Node& node, Argument& argument) {
    const std::string& text = node.text();
    const std::size_t mark = std::min(text.find('x'), text.size());
    const auto type = parse_element_type(text.substr(0, mark));
    if (!type) {
        node.fail(fmt::format("unknown type '{}'; the types are {}", text, join(element_type_names(), ", ")));
    }
    argument.type = *type;
    if (mark == text.size()) return;
    const std::string lanes = text.substr(mark + 1);
    if (!lists_name({"2", "3", "4", "8", "16"}, lanes)) {
        node.fail(fmt::format("unknown type '{}': a vector has 2, 3, 4, 8 or 16 lanes", text));
    }
    argument.lanes = std::stoi(lanes);
}

void read_scalar(const Node& table, Argument& argument) {
    table.refuse({"access", "memory", "symbol", "filter", "border", "fill", "random_scale", "file", "expect",
                  "expect_file", "rtol", "atol"},
                 fmt::format("is for arrays, and '{}' has no 'size'", argument.name));
    const Node* value = table.find("value");
    if (value == nullptr) {
        table.fail(fmt::format("'{}' needs a 'size' (an array) or a 'value' (a scalar)", argument.name));
    }
    argument.value = value->expressions();
    if (argument.value.size() == 1) argument.value.assign(argument.lanes, value->expressions().front());
    if (argument.value.size() != argument.lanes) {
        value->fail(fmt::format("'value' has {} elements, but the type has {}", argument.value.size(),
                                argument.lanes));
    }
}

Contents contents_in_file(const Node& node) {
    const std::string path = file_key(node);
    const bool is_npy = path.ends_with(".npy") || path.ends_with(".NPY");
    return {is_npy ? Contents::Kind::npy_file : Contents::Kind::raw_file, {path, node.origin}};
}

void read_fill(const Node& table, Argument& argument) {
    if (argument.access == Access::write) {
        table.refuse({"fill", "file"},
                     "has no effect on a 'write' array, which is poisoned; use access = \"read_write\"");
    }
    if (const Node* file = table.find("file")) {
        table.refuse({"fill"}, "cannot go with 'file'");
        argument.fill = contents_in_file(*file);
    } else if (const Node* fill = table.find("fill")) {
        const Expression text = fill->expression();
        argument.fill = text.text == "random" ? Contents{Contents::Kind::random, {"", text.origin}}
                                              : Contents{Contents::Kind::expression, text};
    }
    if (argument.fill.kind != Contents::Kind::random)
        table.refuse({"random_scale"}, "needs fill = \"random\"");
    if (const Node* scale = table.find("random_scale")) argument.fill.random_scale = scale->positive_amount();
}

void read_expectation(const Node& table, Argument& argument) {
    if (!argument.is_output()) {
        table.refuse({"expect", "expect_file", "rtol", "atol"},
                     "is for outputs: set access to \"write\" or \"read_write\"");
    }
    if (const Node* file = table.find("expect_file")) {
        table.refuse({"expect"}, "cannot go with 'expect_file'");
        argument.expect = contents_in_file(*file);
    } else if (const Node* expect = table.find("expect")) {
        argument.expect = {Contents::Kind::expression, expect->expression()};
    }
    if (const Node* rtol = table.find("rtol")) argument.rtol = rtol->amount();
    if (const Node* atol = table.find("atol")) argument.atol = atol->amount();
}

void read_texture(const Node& table, Argument& argument) {
    if (argument.shape.size() > 2) table.at("size").fail("a texture has 1 or 2 axes");
    table.refuse({"symbol"}, "cannot go with memory = \"texture\"");
    if (const Node* filter = table.find("filter")) {
        argument.linear_filter = filter->choice({"nearest", "linear"}) == 1;
        if (argument.linear_filter && !is_floating(argument.type)) {
            filter->fail("a linear filter needs a floating-point type");
        }
    }
    if (const Node* border = table.find("border"))
        argument.zero_border = border->choice({"clamp", "zero"}) == 1;
}

void read_memory(const Node& table, Argument& argument) {
    if (const Node* memory = table.find("memory")) {
        argument.memory = static_cast<Memory>(memory->choice({"global", "constant", "local", "texture"}));
    }
    if (argument.memory == Memory::texture) {
        read_texture(table, argument);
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

void read_array(const Node& table, Argument& argument) {
    table.refuse({"value"}, "is for scalars; an array takes 'fill'");
    const Node& size = table.at("size");
    argument.shape = size.expressions();
    if (argument.shape.empty() || argument.shape.size() > max_axes) {
        size.fail(fmt::format("'size' must have 1 to {} axes", max_axes));
    }
    if (const Node* access = table.find("access")) {
        argument.access = static_cast<Access>(access->choice({"read", "write", "read_write", "scratch"}));
    }
    read_memory(table, argument);
    read_fill(table, argument);
    read_expectation(table, argument);
}

Argument read_argument(const Node& table, const Job& job) {
    table.allow_only({"name", "type", "size", "value", "access", "memory", "symbol", "filter", "border",
                      "fill", "random_scale", "file", "expect", "expect_file", "rtol", "atol"});
    const Node& name = table.at("name");
    Argument argument{.name = name.text(), .origin = table.origin};
    if (!is_identifier(argument.name)) name.fail_wanting("ASCII letters, digits and _, with no digit first");
    if (std::ranges::find(job.arguments, argument.name, &Argument::name) != job.arguments.end()) {
        name.fail(fmt::format("there is already an argument named '{}'", argument.name));
    }
    read_type(table.at("type"), argument);
    if (table.find("size") != nullptr) {
        read_array(table, argument);
    } else {
        read_scalar(table, argument);
    }
    return argument;
}

}  // namespace

void read_arguments(const Node& root, Job& job) {
    for (const Node* table : repeated_section(root, "arguments")) {
        job.arguments.push_back(read_argument(*table, job));
    }
}

}  // namespace tutti::detail
