// With its assertions on, toml++ 3 aborts on some malformed files that it otherwise reports.
#define TOML_ASSERT(condition) static_cast<void>(0)
#undef NDEBUG
#define TOML_ENABLE_FORMATTERS 0
#include <fmt/core.h>
#include <toml++/toml.h>

#include <algorithm>

#include "job/document.h"

namespace tutti {
namespace {

/// toml++ limits the nesting of values but not of dotted keys, and would overflow the stack on a long one.
void refuse_endless_keys(std::string_view text, const std::string& path) {
    int line = 1;
    int dots = 0;
    for (const char letter : text) {
        if (letter == '\n') ++line;
        if (letter == '\n' || letter == ',') dots = 0;
        if (letter == '.' && ++dots > 1000) {
            fail_at({path, line}, fmt::format("nested deeper than the limit of {}", max_job_nesting));
        }
    }
}

Node from_toml(const toml::node& source, const std::string& key, const std::string& path, std::size_t depth) {
    Node node{.kind = Node::Kind::scalar, .key = key};
    node.origin = {path, depth == 0 ? 0 : static_cast<int>(source.source().begin.line)};
    if (depth > max_job_nesting)
        node.fail(fmt::format("nested deeper than the limit of {}", max_job_nesting));
    if (const toml::table* table = source.as_table()) {
        node.kind = Node::Kind::table;
        std::vector<std::pair<const toml::key*, const toml::node*>> entries;
        for (const auto& [name, child] : *table) entries.emplace_back(&name, &child);
        // toml++ sorts keys by name.
        std::sort(entries.begin(), entries.end(), [](const auto& a, const auto& b) {
            return a.first->source().begin < b.first->source().begin;
        });
        for (const auto& [name, child] : entries) {
            node.children.push_back(from_toml(*child, std::string(name->str()), path, depth + 1));
        }
    } else if (const toml::array* list = source.as_array()) {
        node.kind = Node::Kind::list;
        for (const toml::node& child : *list) node.children.push_back(from_toml(child, key, path, depth + 1));
    } else if (const auto* text = source.as_string()) {
        node.value = text->get();
    } else if (const auto* integer = source.as_integer()) {
        node.value = integer->get();
    } else if (const auto* real = source.as_floating_point()) {
        node.value = real->get();
    } else if (const auto* flag = source.as_boolean()) {
        node.value = flag->get();
    } else {
        node.fail(fmt::format("'{}' is a date or a time, which no key takes", key));
    }
    return node;
}

}  // namespace

Node parse_toml(std::string_view text, const std::string& path) {
    refuse_endless_keys(text, path);
    try {
        return from_toml(toml::parse(text), "", path, 0);
    } catch (const toml::parse_error& error) {
        fail_at({path, static_cast<int>(error.source().begin.line)},
                fmt::format("not valid TOML: {}", error.description()));
    }
}

}  // namespace tutti
