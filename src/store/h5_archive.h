#pragma once

#include <algorithm>
#include <memory>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "store/format.h"
#include "store/h5_group.h"
#include "store/results.h"

// Writer and Reader have the same methods, so that one description of the layout serves both ways.

namespace tutti::detail::h5 {

/// The words that the file holds for an enumeration, in the order of its values.
std::vector<std::string> words_of(Status);
std::vector<std::string> words_of(ProgramOrigin);
std::vector<std::string> words_of(RunRecord::State);
std::size_t position_of(std::string_view word, const std::vector<std::string>& words);
/// Undoes to_text, given the position of the value's type among Value's.
Value value_from(std::size_t type, const std::string& text);

/// The member at the end of a chain of pointers to members.
template <class Row, class... Path>
auto& member(Row& row, Path... path) {
    return (row.*....*path);
}

class Writer {
public:
    explicit Writer(std::shared_ptr<Sink> group) : group_(std::move(group)) {}

    Sink& group() const { return *group_; }
    Writer child(const std::string& name) const { return Writer(group_->create(name)); }

    template <class T>
    void attribute(const std::string& name, const T& value) const {
        if constexpr (std::is_enum_v<T>) {
            group_->write_text(name, words_of(value).at(static_cast<std::size_t>(value)), ".");
        } else if constexpr (std::is_arithmetic_v<T>) {
            group_->write_attribute(name, Element::of<T>(), &value);
        } else {
            group_->write_text(name, value, ".");
        }
    }

    void attribute(const std::string& name, const Backend& backend) const {
        group_->write_text(name, name_of(backend), ".");
    }

    /// Whether a part that is left out while it is empty is in the file.
    template <class Part>
    bool has(const std::string& /*name*/, const Part& part) const {
        return !part.empty();
    }

    /// The group `name`, with a group 0, 1, ... for each item.
    template <class Item, class Describe>
    void numbered(const std::string& name, const std::vector<Item>& items, Describe describe) const {
        const Writer parent = child(name);
        for (std::size_t k = 0; k < items.size(); ++k) describe(parent.child(std::to_string(k)), items[k]);
    }

    /// Reading sizes `rows` by this column.
    template <class Row>
    void size_by(const std::string& /*column*/, const std::vector<Row>& /*rows*/) const {}

    template <class Row, class... Path>
    void column(const std::string& name, const std::vector<Row>& rows, Path... path) const {
        using T = std::remove_cvref_t<decltype(member(rows[0], path...))>;
        const auto at = [&](std::size_t k) -> const T& { return member(rows[k], path...); };
        if constexpr (std::is_enum_v<T>) {
            words(name, words_of(T{}), rows.size(),
                  [&](std::size_t k) { return static_cast<std::size_t>(at(k)); });
        } else if constexpr (std::is_arithmetic_v<T>) {
            numbers<T>(name, rows.size(), at);
        } else {
            group_->write_texts(name, rows.size(), at, false);
        }
    }

    template <class T, class At>
    void numbers(const std::string& name, std::size_t rows, At at, bool repetitive = false) const {
        group_->write_column(name, Element::of<T>(repetitive), rows, [&](const Slab& slab) {
            for (std::size_t k = 0; k < slab.count; ++k) static_cast<T*>(slab.data)[k] = at(slab.first + k);
        });
    }

    /// A column of fixed width, each row of which is one of `choices`.
    void words(const std::string& name, std::vector<std::string> choices, std::size_t rows,
               const std::function<std::size_t(std::size_t)>& choice_at) const;
    /// The columns `type` and `value`.
    void values(const std::vector<Value>& values) const;
    /// A group with the column `name`, and the values beside it.
    void pairs(const std::string& name, const NamedValues& pairs) const;
    void pairs(const std::string& name, const std::vector<std::pair<std::string, std::string>>& pairs) const;
    void pairs(const std::string& name, const std::map<std::string, std::string>& pairs) const;

private:
    std::shared_ptr<Sink> group_;
};

class Reader {
public:
    explicit Reader(Group group) : group_(std::move(group)) {}

    const Group& group() const { return group_; }
    Reader child(const std::string& name) const { return Reader(group_.open(name)); }

    template <class T>
    void attribute(const std::string& name, T& value) const {
        if constexpr (std::is_enum_v<T>) {
            value = static_cast<T>(position_of(group_.read_text(name), words_of(value)));
        } else if constexpr (std::is_arithmetic_v<T>) {
            Stored<T> stored{};
            group_.read_attribute(name, Element::of<T>(), &stored);
            value = static_cast<T>(stored);
        } else {
            value = group_.read_text(name);
        }
    }

    void attribute(const std::string& name, Backend& backend) const {
        backend = Backend(group_.read_text(name));
    }

    template <class Part>
    bool has(const std::string& name, const Part& /*part*/) const {
        return group_.has_child(name);
    }

    template <class Item, class Describe>
    void numbered(const std::string& name, std::vector<Item>& items, Describe describe) const {
        const Reader parent = child(name);
        for (std::size_t k = 0, count = parent.group_.child_count(); k < count; ++k) {
            describe(parent.child(std::to_string(k)), items.emplace_back());
        }
    }

    template <class Row>
    void size_by(const std::string& column, std::vector<Row>& rows) const {
        rows.resize(group_.rows_of(column));
    }

    template <class Row, class... Path>
    void column(const std::string& name, std::vector<Row>& rows, Path... path) const {
        using T = std::remove_cvref_t<decltype(member(rows[0], path...))>;
        const auto set = [&](std::size_t k, auto value) {
            member(rows[k], path...) = static_cast<T>(std::move(value));
        };
        if constexpr (std::is_same_v<T, Status>) {
            words(name, rows.size(),
                  [&](std::size_t k, std::string_view word) { set(k, stored_status(word)); });
        } else if constexpr (std::is_enum_v<T>) {
            const std::vector<std::string> choices = words_of(T{});
            words(name, rows.size(),
                  [&](std::size_t k, std::string_view word) { set(k, position_of(word, choices)); });
        } else if constexpr (std::is_arithmetic_v<T>) {
            numbers<T>(name, rows.size(), set);
        } else {
            group_.read_texts(name, rows.size(), set);
        }
    }

    template <class T, class Set>
    void numbers(const std::string& name, std::size_t rows, Set set) const {
        group_.read_column(name, Element::of<T>(), rows, [&](const Slab& slab) {
            for (std::size_t k = 0; k < slab.count; ++k)
                set(slab.first + k, static_cast<Stored<T>*>(slab.data)[k]);
        });
    }

    void words(const std::string& name, std::size_t rows,
               const std::function<void(std::size_t row, std::string_view word)>& set) const;
    void values(std::vector<Value>& values) const;
    void pairs(const std::string& name, NamedValues& pairs) const;
    void pairs(const std::string& name, std::vector<std::pair<std::string, std::string>>& pairs) const;
    void pairs(const std::string& name, std::map<std::string, std::string>& pairs) const;

private:
    /// A byte from a file may be neither 0 nor 1, which a bool must not see.
    template <class T>
    using Stored = std::conditional_t<std::is_same_v<T, bool>, std::uint8_t, T>;

    Group group_;
};

/// A list as one column.
template <class Archive, class List>
void list(const Archive& archive, const std::string& name, List& items) {
    archive.size_by(name, items);
    archive.column(name, items);
}

}  // namespace tutti::detail::h5
