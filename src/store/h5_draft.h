#pragma once

#include <functional>
#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#include "core/hash.h"
#include "store/h5_group.h"

namespace tutti::detail::h5 {

/// A group in memory. Once it is whole, each part that equals one in the file already is written as a hard
/// link.
class Draft final : public Sink {
public:
    struct Original {
        std::string path;
        std::unique_ptr<Handle> object;  ///< Opened for its first link.
    };
    /// What is in the file, by a hash of its content.
    using Written = std::unordered_map<std::string, Original>;

    std::shared_ptr<Sink> create(const std::string& name) override;
    void write_attribute(const std::string& name, Element element, const void* value) override;
    void write_text(const std::string& name, std::string_view text, const std::string& owner) override;
    void write_column(const std::string& name, Element element, std::size_t rows,
                      const SlabAction& fill) override;
    void write_texts(const std::string& name, std::size_t rows, const TextAt& text_at,
                     bool repetitive) override;

    /// Fills the empty `group`, which has this path in the file.
    void write_into(FileSink& group, const std::string& path, Written& written) const;
    std::size_t child_count() const { return children_.size(); }

private:
    /// What writes a column, or a group's attributes, and a hash of what that is.
    struct Content {
        Hasher hasher;
        std::vector<std::function<void(Sink&)>> steps;
    };
    struct Child {
        std::string name;
        Content column;
        std::shared_ptr<Draft> group;  ///< Null for a column.

        std::string digest() const;
    };

    Content& add_column(const std::string& name);

    Content attributes_;
    std::vector<Child> children_;
};

}  // namespace tutti::detail::h5
