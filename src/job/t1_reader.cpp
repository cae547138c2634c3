#include "job/t1_reader.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "job/sections.h"

namespace tutti::detail {
namespace {

bool is_word_letter(char letter) {
    return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_';
}

/// What lies between `open` and `close` at the start of the text, and the length with both; or nothing and 0.
std::pair<std::string, std::size_t> bracketed(std::string_view text, char open, char close) {
    constexpr std::size_t longest = 200;
    const std::size_t end = text.substr(0, longest).find(close);
    if (!text.starts_with(open) || end == std::string_view::npos) return {"", 0};
    std::string inside(text.substr(1, end - 1));
    std::erase(inside, ' ');
    return {inside, end + 1};
}

std::string keys_inside(const Node& node) {
    std::vector<std::string> keys;
    keys.reserve(node.children.size());
    for (const Node& child : node.children) keys.push_back(child.key);
    return node.is_table() ? ".{" + join(keys, ", ") + "}" : "";
}

}  // namespace

std::string lower_case(std::string_view text) {
    std::string lower(text);
    for (char& letter : lower) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
    return lower;
}

const Node* T1Reader::find(const Node& table, Names names) {
    for (const std::string_view name : names) {
        for (const Node& entry : table.entries()) {
            if (lower_case(entry.key) != lower_case(name)) continue;
            used_.insert(&entry);
            return &entry;
        }
    }
    return nullptr;
}

const Node& T1Reader::at(const Node& table, Names names) {
    if (const Node* entry = find(table, names)) return *entry;
    table.fail(fmt::format("'{}' is missing from {}", *names.begin(),
                           table.key.empty() ? "this T1 file" : "'" + table.key + "'"));
}

std::size_t T1Reader::choice(const Node& node, const std::vector<std::string>& names) {
    const auto found = std::ranges::find(names, lower_case(node.text()), lower_case);
    return found != names.end() ? found - names.begin() : node.choice(names);
}

void T1Reader::warn_at(const Node& node, std::string_view message) {
    warnings.push_back(fmt::format("{}:{}: {}", node.origin.file, node.origin.line, message));
}

void T1Reader::list_unused(const Node& node, const std::string& name,
                           std::vector<std::string>& unused) const {
    for (const Node& child : node.children) {
        const std::string path = node.is_list() ? name : name + (name.empty() ? "" : ".") + child.key;
        if (node.is_list() || used_.contains(&child)) {
            list_unused(child, path, unused);
        } else {
            unused.push_back(fmt::format("{}{} (line {})", path, keys_inside(child), child.origin.line));
        }
    }
}

void T1Reader::warn_of_unused_fields(const Node& root) {
    std::vector<std::string> unused;
    list_unused(root, "", unused);
    if (!unused.empty())
        warnings.push_back(fmt::format("{}: not used: {}", root.origin.file, join(unused, ", ")));
}

std::string T1Reader::path(const Node& node) const { return rebased_path(node.text(), folder, new_folder); }

/// Appends what the word stands for, and returns how much of `rest` that took in.
std::size_t T1Reader::spell_out(std::string_view name, std::string_view rest, std::string& text) const {
    if (name == "ProblemSize") {
        const auto [index, length] = bracketed(rest, '[', ']');
        for (std::size_t axis = 0; axis < problem_size.size(); ++axis) {
            if (index != std::to_string(axis) && (length > 0 || problem_size.size() > 1)) continue;
            text += problem_size[axis];
            return length;
        }
    } else if (name == "max" || name == "min") {
        const auto [inside, length] = bracketed(rest, '(', ')');
        const auto parameter = std::ranges::find(parameters, inside, &Parameter::name);
        if (parameter != parameters.end() && !parameter->values.empty()) {
            const auto [least, most] = std::ranges::minmax_element(parameter->values, {}, to_number);
            text += python_literal(name == "max" ? *most : *least);
            return length;
        }
    }
    text += name;
    return 0;
}

Value T1Reader::expression(const Node& node) const {
    if (!node.holds<std::string>()) return node.scalar();
    std::string text;
    std::string_view rest = node.text();
    while (!rest.empty()) {
        const std::size_t length =
            std::max<std::size_t>(1, std::ranges::find_if_not(rest, is_word_letter) - rest.begin());
        rest.remove_prefix(length + spell_out(rest.substr(0, length), rest.substr(length), text));
    }
    return text;
}

bool T1Reader::is_valid(const NamedValues& configuration) const {
    const Scope scope = Scope().add(configuration);
    return std::ranges::all_of(conditions,
                               [&](const Expression& condition) { return evaluate_truth(condition, scope); });
}

}  // namespace tutti::detail
