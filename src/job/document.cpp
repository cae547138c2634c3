#include "job/document.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <cmath>

namespace tutti::detail {
namespace {

std::string describe_node(const Node& node) {
    if (node.is_table()) return "a table";
    if (node.is_list()) return node.children.empty() ? "an empty list" : "a list";
    if (!node.holds<std::string>()) return to_text(node.value);
    return fmt::format("the text \"{:.60}\"", std::get<std::string>(node.value));
}

}  // namespace

void Node::fail_wanting(std::string_view wanted) const {
    const std::string subject = key.empty() ? "the file" : "'" + key + "'";
    fail(fmt::format("{} must be {}, not {}", subject, wanted, describe_node(*this)));
}

const std::vector<Node>& Node::entries() const {
    if (!is_table()) fail_wanting("a table");
    return children;
}

const Node* Node::find(std::string_view name) const {
    for (const Node& entry : entries()) {
        if (entry.key == name) return &entry;
    }
    return nullptr;
}

const Node& Node::at(std::string_view name) const {
    const Node* entry = find(name);
    if (entry != nullptr) return *entry;
    fail(key.empty() ? fmt::format("the job has no '{}' section", name)
                     : fmt::format("'{}' is missing from '{}'", name, key));
}

void Node::allow_only(const std::vector<std::string>& keys) const {
    for (const Node& entry : entries()) {
        if (std::ranges::find(keys, entry.key) != keys.end()) continue;
        const std::string place = key.empty() ? "at the top level" : "in '" + key + "'";
        entry.fail(fmt::format("unknown key '{}' {}{}", entry.key, place, suggest(entry.key, keys)));
    }
}

void Node::refuse(const std::vector<std::string>& keys, std::string_view why) const {
    for (const std::string& name : keys) {
        if (const Node* entry = find(name)) entry->fail(fmt::format("'{}' {}", name, why));
    }
}

std::vector<const Node*> Node::elements() const {
    if (!is_list()) return {this};
    std::vector<const Node*> nodes;
    nodes.reserve(children.size());
    for (const Node& child : children) nodes.push_back(&child);
    return nodes;
}

const Value& Node::scalar() const {
    if (kind != Kind::scalar) fail_wanting("a number, a boolean or text");
    return value;
}

const std::string& Node::text() const {
    if (!holds<std::string>()) fail_wanting("text in quotes");
    const auto& content = std::get<std::string>(value);
    if (content.empty()) fail(fmt::format("'{}' is empty", key));
    if (content.find('\0') != std::string::npos) fail(fmt::format("'{}' holds a NUL character", key));
    return content;
}

std::vector<std::string> Node::texts() const {
    std::vector<std::string> words;
    for (const Node* element : elements()) words.push_back(element->text());
    return words;
}

bool Node::flag() const {
    if (!holds<bool>()) fail_wanting("true or false");
    return std::get<bool>(value);
}

double Node::amount() const {
    const double number = holds<double>() || holds<std::int64_t>() ? to_number(value).value_or(-1) : -1;
    if (!std::isfinite(number) || number < 0) fail_wanting("a number of 0 or more");
    return number;
}

double Node::positive_amount() const {
    const double number = holds<double>() || holds<std::int64_t>() ? to_number(value).value_or(0) : 0;
    if (!std::isfinite(number) || number <= 0) fail_wanting("a number above 0");
    return number;
}

std::uint64_t Node::count(std::uint64_t least, std::uint64_t most) const {
    std::int64_t number = holds<std::int64_t>() ? std::get<std::int64_t>(value) : -1;
    if (holds<double>()) {
        const double real = std::get<double>(value);
        if (std::abs(real) < 1e18 && real == std::floor(real)) number = static_cast<std::int64_t>(real);
    }
    const auto whole = static_cast<std::uint64_t>(number);
    if (number < 0 || whole < least) fail_wanting(fmt::format("a whole number of {} or more", least));
    if (whole > most) fail_wanting(fmt::format("at most {}", most));
    return whole;
}

std::size_t Node::choice(const std::vector<std::string>& names) const {
    const auto found = holds<std::string>() ? std::ranges::find(names, text()) : names.end();
    if (found == names.end()) fail_wanting("one of " + join(names, ", "));
    return found - names.begin();
}

Expression Node::expression() const {
    if (kind != Kind::scalar) fail_wanting("a number or an expression in quotes");
    return {holds<std::string>() ? text() : python_literal(value), origin};
}

std::vector<Expression> Node::expressions() const {
    std::vector<Expression> list;
    for (const Node* element : elements()) list.push_back(element->expression());
    return list;
}

NamedValues Node::named_values() const {
    NamedValues values;
    for (const Node& entry : entries()) values.emplace_back(entry.key, entry.scalar());
    return values;
}

Node& Node::add(Kind child_kind, const std::string& name, const Origin& written_at) {
    return children.emplace_back(Node{child_kind, is_list() ? key : name, written_at});
}

void Node::add(const std::string& name, Value content, const Origin& written_at) {
    add(Kind::scalar, name, written_at).value = std::move(content);
}

std::string python_literal(const Value& value) {
    if (const auto* flag = std::get_if<bool>(&value)) return *flag ? "True" : "False";
    if (const auto* real = std::get_if<double>(&value); real != nullptr && !std::isfinite(*real)) {
        return fmt::format("float('{}')", *real);
    }
    const auto* text = std::get_if<std::string>(&value);
    if (text == nullptr) return to_text(value);
    std::string quoted = "'";
    for (const char letter : *text) {
        if (letter == '\'' || letter == '\\' || letter == '\n') quoted += '\\';
        quoted += letter == '\n' ? 'n' : letter;
    }
    return quoted + "'";
}

std::string join(const std::vector<std::string>& words, std::string_view separator) {
    std::string text;
    for (const std::string& word : words) {
        if (&word != words.data()) text += separator;
        text += word;
    }
    return text;
}

bool is_identifier(std::string_view name) {
    const auto is_part = [](unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_'; };
    return !name.empty() && std::isdigit(static_cast<unsigned char>(name.front())) == 0 &&
           std::ranges::all_of(name, is_part);
}

}  // namespace tutti::detail
