#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace tutti::detail {

constexpr std::string_view journal_magic = "tuttiJNL";

enum class FileKind : std::uint8_t { hdf5, journal, json_or_gzip, other };

/// Told from the first bytes. What is missing or no regular file is `other`, and is not opened.
FileKind kind_of_file(const std::string& path);
/// Whether results go by this name: an HDF5 file, or a journal that has none yet.
bool names_results(const std::string& path);
/// Whether a file written here would replace or spoil some results, as their journal or lock would.
bool belongs_to_results(const std::string& path);

}  // namespace tutti::detail
