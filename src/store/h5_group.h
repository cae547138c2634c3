#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

// The part of HDF5 that results files use: groups, scalar attributes and one-dimensional datasets.
// Every failure throws std::runtime_error with the library's innermost cause.
// Groups live only within write_file or read_file, which let one thread at a time into the library.

namespace tutti::detail::h5 {

class Handle {
public:
    /// Takes the result of a call that opens something, and throws if that failed.
    explicit Handle(std::int64_t id);
    Handle(Handle&& other) noexcept : id_(other.release()) {}
    ~Handle();

    std::int64_t get() const { return id_; }
    std::int64_t release() { return std::exchange(id_, -1); }

private:
    std::int64_t id_;
};

/// An element of fixed size. Text is padded with zeros.
struct Element {
    enum class Kind : std::uint8_t { boolean, natural, integer, real, text };
    Kind kind;
    std::size_t size;
    bool repetitive = false;  ///< A long column of these is worth compressing.

    template <class T>
    static constexpr Element of(bool repetitive = false) {
        static_assert(std::is_arithmetic_v<T>);
        if (std::is_same_v<T, bool>) return {Kind::boolean, 1, repetitive};
        if (std::is_floating_point_v<T>) return {Kind::real, sizeof(T), repetitive};
        return {std::is_signed_v<T> ? Kind::integer : Kind::natural, sizeof(T), repetitive};
    }
};

/// Some consecutive rows of a column, in memory. Columns move in slabs so that none is ever held whole.
struct Slab {
    std::size_t first;
    std::size_t count;
    void* data;
};
using SlabAction = std::function<void(const Slab&)>;
using TextAt = std::function<std::string(std::size_t row)>;

/// HDF5's strings end at a zero byte. These swap it for a pair of bytes that valid UTF-8 never holds.
std::string escape_zeros(std::string_view text);
std::string unescape_zeros(std::string_view text);

/// A group that is being written.
class Sink {
public:
    virtual ~Sink() = default;

    virtual std::shared_ptr<Sink> create(const std::string& name) = 0;
    virtual void write_attribute(const std::string& name, Element element, const void* value) = 0;
    /// `owner` is the name of a column, or "." for the group.
    virtual void write_text(const std::string& name, std::string_view text, const std::string& owner) = 0;
    virtual void write_column(const std::string& name, Element element, std::size_t rows,
                              const SlabAction& fill) = 0;
    /// A column of strings of any length.
    virtual void write_texts(const std::string& name, std::size_t rows, const TextAt& text_at,
                             bool repetitive) = 0;
};

class FileSink final : public Sink {
public:
    explicit FileSink(Handle handle) : handle_(std::move(handle)) {}

    std::shared_ptr<Sink> create(const std::string& name) override {
        return std::make_shared<FileSink>(create_group(name, 0));
    }
    void write_attribute(const std::string& name, Element element, const void* value) override;
    void write_text(const std::string& name, std::string_view text, const std::string& owner) override;
    void write_column(const std::string& name, Element element, std::size_t rows,
                      const SlabAction& fill) override;
    void write_texts(const std::string& name, std::size_t rows, const TextAt& text_at,
                     bool repetitive) override;

    /// With room for about this many children.
    FileSink create_group(const std::string& name, std::size_t children);
    /// The group or column with this path from the file's root.
    Handle find(const std::string& path) const;
    /// Gives it a second name.
    void link(const std::string& name, const Handle& object);

private:
    Handle handle_;
};

/// A group that is being read.
class Group {
public:
    Group(Handle handle, std::size_t most_rows) : handle_(std::move(handle)), most_rows_(most_rows) {}

    Group open(const std::string& name) const;
    std::size_t child_count() const;
    bool has_child(const std::string& name) const;
    bool has_attribute(const std::string& name) const;
    void read_attribute(const std::string& name, Element element, void* value) const;
    std::string read_text(const std::string& name) const;

    std::size_t rows_of(const std::string& column) const;
    /// What each of its rows takes. For text of any length, that is a pointer.
    std::size_t width_of(const std::string& column) const;
    bool holds_text(const std::string& column) const;
    /// Throws unless the column has this many rows.
    void read_column(const std::string& name, Element element, std::size_t rows, const SlabAction& use) const;
    void read_texts(const std::string& name, std::size_t rows,
                    const std::function<void(std::size_t, std::string)>& use) const;

private:
    Handle handle_;
    std::size_t most_rows_;  ///< The file's size: a column that claims more is damaged.
};

void write_file(const std::string& path, const std::function<void(const std::shared_ptr<FileSink>&)>& fill);
/// The same for a file that exists, of whose root only the children in `kept` stay.
void rewrite_file(const std::string& path, const std::vector<std::string>& kept,
                  const std::function<void(const std::shared_ptr<FileSink>&)>& fill);
/// A file `is_sealed` if nothing has changed it since tutti wrote it.
void read_file(const std::string& path, const std::function<void(const Group&, bool is_sealed)>& use);

}  // namespace tutti::detail::h5
