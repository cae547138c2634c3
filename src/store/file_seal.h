#pragma once

#include <cstdint>
#include <string>

// HDF5 has no checksum on its heap of strings, and crashes on damage there. So a checksum of the whole file
// follows HDF5's last byte. The library ignores it, and cuts it off when another program edits the file.

namespace tutti::detail {

void append_seal(const std::string& path);
/// Whether the first `length` bytes are followed by their seal.
bool seal_matches(int descriptor, std::uint64_t length);

}  // namespace tutti::detail
