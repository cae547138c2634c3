#include <fmt/core.h>

#include <algorithm>

#include "job/document.h"

namespace tutti::detail {
namespace {

constexpr std::size_t toml_line_width = 100;

bool is_control(char letter) { return static_cast<unsigned char>(letter) < 0x20 || letter == 0x7F; }

std::string toml_key(const Node& entry) {
    return is_identifier(entry.key) ? entry.key : toml_literal(entry.key);
}

std::vector<std::string> inline_children(const Node& node);

std::string inline_value(const Node& node) {
    if (node.kind == Node::Kind::scalar) return toml_literal(node.value);
    const std::string inside = join(inline_children(node), ", ");
    return node.is_list() ? "[" + inside + "]" : "{ " + inside + " }";
}

std::vector<std::string> inline_children(const Node& node) {
    std::vector<std::string> parts;
    parts.reserve(node.children.size());
    for (const Node& child : node.children) {
        parts.push_back((node.is_table() ? toml_key(child) + " = " : "") + inline_value(child));
    }
    return parts;
}

std::string table_lines(const Node& table) {
    std::string text;
    for (const Node& entry : table.entries()) {
        std::string value = inline_value(entry);
        if (entry.is_list() && value.size() > toml_line_width &&
            entry.children.front().holds<std::string>()) {
            value = "[\n    " + join(inline_children(entry), ",\n    ") + ",\n]";
        }
        text += fmt::format("{} = {}\n", toml_key(entry), value);
    }
    return text;
}

}  // namespace

std::string toml_literal(const Value& value) {
    const auto* text = std::get_if<std::string>(&value);
    if (text == nullptr) return to_text(value);
    std::string quoted = "\"";
    for (const char letter : *text) {
        if (letter == '"' || letter == '\\') quoted += '\\';
        quoted +=
            is_control(letter) ? fmt::format("\\u{:04X}", static_cast<int>(letter)) : std::string(1, letter);
    }
    return quoted + "\"";
}

std::string toml_comment(std::string text) {
    std::ranges::replace_if(text, is_control, ' ');
    return "# " + text + "\n";
}

std::string format_toml(const Node& root) {
    std::string text;
    for (const Node& section : root.entries()) {
        if (section.children.empty()) continue;
        const std::string title = section.is_list() ? "[" + section.key + "]" : section.key;
        for (const Node* table : section.elements())
            text += fmt::format("\n[{}]\n{}", title, table_lines(*table));
    }
    return text;
}

}  // namespace tutti::detail
