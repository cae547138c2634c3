#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/error.h"
#include "core/value.h"
#include "expr/expression.h"

namespace tutti::detail {

inline constexpr std::size_t max_job_bytes = std::size_t{4} << 20;
inline constexpr std::size_t max_job_nesting = 32;

/// A part of a TOML or JSON file, and where it was written. Accessors throw InputError on the wrong kind.
struct Node {
    enum class Kind : std::uint8_t { scalar, list, table };
    Kind kind = Kind::table;
    std::string key;  ///< Its key in its table; a list's elements have the list's.
    Origin origin;
    Value value;
    std::vector<Node> children;  ///< In the file's order.

    bool is_table() const { return kind == Kind::table; }
    bool is_list() const { return kind == Kind::list; }
    template <class T>
    bool holds() const {
        return kind == Kind::scalar && std::holds_alternative<T>(value);
    }

    [[noreturn]] void fail(std::string_view cause) const { fail_at(origin, cause); }
    /// Fails with "'key' must be `wanted`, not ...".
    [[noreturn]] void fail_wanting(std::string_view wanted) const;

    /// A table's entries.
    const std::vector<Node>& entries() const;
    /// Null if the table lacks the key.
    const Node* find(std::string_view name) const;
    const Node& at(std::string_view name) const;
    /// Refuses any other key in this table, and suggests the nearest.
    void allow_only(const std::vector<std::string>& keys) const;
    /// Fails with "'key' `why`" if this table has one of the keys.
    void refuse(const std::vector<std::string>& keys, std::string_view why) const;
    /// A list's elements, or else the node alone.
    std::vector<const Node*> elements() const;

    const Value& scalar() const;
    /// Never empty.
    const std::string& text() const;
    std::vector<std::string> texts() const;
    bool flag() const;
    /// Finite, and 0 or more.
    double amount() const;
    double positive_amount() const;
    std::uint64_t count(std::uint64_t least, std::uint64_t most) const;
    /// The text's position in `names`.
    std::size_t choice(const std::vector<std::string>& names) const;
    Expression expression() const;
    std::vector<Expression> expressions() const;
    /// A table of scalars.
    NamedValues named_values() const;

    /// Appends a child, and returns it. That reference lasts until the next child is added.
    Node& add(Kind child_kind, const std::string& name, const Origin& written_at);
    void add(const std::string& name, Value content, const Origin& written_at);
};

Node parse_toml(std::string_view text, const std::string& path);
/// An entry whose value is null counts as absent.
Node parse_json(std::string_view text, const std::string& path);
std::string format_toml(const Node& root);
/// The value as TOML spells it.
std::string toml_literal(const Value& value);
/// One line, whatever the text holds.
std::string toml_comment(std::string text);

/// The value as Python spells it.
std::string python_literal(const Value& value);
std::string join(const std::vector<std::string>& words, std::string_view separator);
bool is_identifier(std::string_view name);

}  // namespace tutti::detail
