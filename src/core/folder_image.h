#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

namespace tutti::detail {

struct FolderEntry {
    enum class Kind : std::uint8_t { file, executable, folder, link };
    Kind kind = Kind::file;
    std::string bytes;  ///< Of a link, its target.

    bool operator==(const FolderEntry&) const = default;

    template <class Archive>
    void serialize(Archive& archive) {
        archive(kind, bytes);
    }
};

/// A folder's contents in memory, by relative path.
using FolderImage = std::map<std::string, FolderEntry>;

/// Of the file that the path leads to. Throws InputError if it cannot be read or is larger than `limit`.
FolderEntry read_folder_entry(const std::string& path, std::size_t limit);
/// Replaces files of the same names. Compiled files look older than the rest, so that make builds them anew.
void write_folder(const FolderImage& image, const std::string& folder);

std::string pack_folder(const FolderImage& image);
FolderImage unpack_folder(std::string_view bytes);

}  // namespace tutti::detail
