#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <limits>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "tutti/array.h"
#include "tutti/error.h"
#include "tutti/export.h"
#include "tutti/value.h"

namespace tutti {

namespace detail {
struct JobState;
}

class Setting;
/// Keys and their values, in order: `Table{{"tile", 4}, {"type", "float"}}`.
using Table = std::vector<std::pair<std::string, Setting>>;

/// What a key of a job file can hold: a number, a boolean, text, a list or a Table.
class Setting {
public:
    using List = std::vector<Setting>;
    using Content = std::variant<Value, List, Table>;

    /// Throws InputError for a number that no std::int64_t holds.
    template <std::integral Integer>
    Setting(Integer number) : content_(Value(static_cast<std::int64_t>(number))) {
        if constexpr (std::unsigned_integral<Integer> && sizeof(Integer) >= sizeof(std::int64_t)) {
            if (number > Integer{std::numeric_limits<std::int64_t>::max()})
                throw InputError(std::to_string(number) + " is too large: a job's integers are below 2**63");
        }
    }
    Setting(double number) : content_(Value(number)) {}
    Setting(bool flag) : content_(Value(flag)) {}
    Setting(const char* text) : content_(Value(std::string(text))) {}
    Setting(std::string text) : content_(Value(std::move(text))) {}
    Setting(std::string_view text) : content_(Value(std::string(text))) {}
    Setting(Value value) : content_(std::move(value)) {}
    Setting(std::initializer_list<Setting> list) : content_(List(list)) {}
    template <class Element>
    Setting(const std::vector<Element>& list) : content_(List(list.begin(), list.end())) {}
    template <class Element, std::size_t Size>
    Setting(const std::array<Element, Size>& list) : content_(List(list.begin(), list.end())) {}
    Setting(Table table) : content_(std::move(table)) {}

    const Content& content() const { return content_; }

private:
    Content content_;
};

/// What to tune. It has the keys of a job file, and goes through the same checks. Copies are independent
/// and share their arrays. A job that nobody is changing may be used by several threads at once.
class TUTTI_API Job {
public:
    /// An empty job. Its paths are relative to the current folder.
    Job();
    /// Moving copies too, which is as cheap, and leaves no job unusable.
    Job(const Job&) = default;
    Job& operator=(const Job&) = default;
    /// Reads and checks a TOML or T1 file. Its paths are relative to that file.
    static Job load(const std::string& path);
    /// The text of a job file. It may be incomplete, so only its syntax is checked.
    static Job parse(std::string text);

    /// Sets or replaces a key: "parameters.tile", "search.seed", or "arguments.x.fill" for the argument x.
    Job& set(std::string_view key, const Setting& value);
    /// Removes a key, a section, or an argument ("arguments.x"). Throws InputError if the job lacks it.
    Job& remove(std::string_view key);
    /// Adds a table to "arguments" or "stages".
    Job& append(std::string_view section, const Table& table);
    /// A source, header or data file in memory. It is used in place of any file with that path.
    Job& add_file(const std::string& path, std::string contents);
    /// Appends an array argument with these contents, and with further `keys` such as "access".
    Job& add_array(const std::string& name, Array contents, const Table& keys = {});
    /// Gives the right values of an output that the job already has, in place of any earlier ones.
    Job& expect(const std::string& name, Array values);

    /// Throws InputError for a fault in the keys, a missing file, or an array of the wrong type or size.
    void check() const;
    /// The job as a job file. The line numbers in messages refer to this text.
    std::string text() const;

private:
    friend struct detail::JobState;
    std::shared_ptr<const detail::JobState> state_;
};

}  // namespace tutti
