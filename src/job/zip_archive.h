#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

namespace tutti::detail {

/// Bytes that are read only when asked for, so that a large file can be refused by its start.
struct ByteSource {
    std::string name;  ///< For messages.
    std::uint64_t size = 0;
    /// Never asked for more than there is.
    std::function<std::string(std::uint64_t offset, std::uint64_t length)> read;
};

/// The bytes outlive the source.
ByteSource bytes_in_memory(std::string name, std::string_view bytes);

/// An array in a .npz file, which is a zip archive of .npy files. Throws InputError, also while it is read.
ByteSource npz_member(const ByteSource& archive, const std::string& member);

}  // namespace tutti::detail
