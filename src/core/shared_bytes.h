#pragma once

#include <cstdint>
#include <ios>
#include <map>
#include <memory>
#include <string>
#include <string_view>

namespace tutti::detail {

/// Bytes that nobody changes, and that copies of this object share.
struct SharedBytes {
    std::string_view view;
    std::shared_ptr<const void> owner;  ///< Null if a caller lends them for the length of its call.

    /// As a std::string is stored.
    template <class Archive>
    void save(Archive& archive) const {
        const std::uint64_t size = view.size();
        archive(size);
        archive.saveBinary(view.data(), static_cast<std::streamsize>(size));
    }
    template <class Archive>
    void load(Archive& archive) {
        const auto bytes = std::make_shared<std::string>();
        archive(*bytes);
        *this = {*bytes, bytes};
    }
};

using SharedFiles = std::map<std::string, SharedBytes>;

void write_shared_files(std::ostream& stream, const SharedFiles& files);
/// What `write_shared_files` wrote at the stream's position, as views into the stream's file, `descriptor`.
SharedFiles map_shared_files(std::istream& stream, int descriptor);

}  // namespace tutti::detail
