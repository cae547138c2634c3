#pragma once

#include <cstdint>
#include <string>

namespace tutti::detail {

/// The files that make up one set of results.
struct ResultPaths {
    /// Follows a symbolic link, so that every name of a file has the same journal and lock.
    explicit ResultPaths(const std::string& path);

    std::string snapshot;
    std::string journal;
    std::string lock;
    std::string partial;  ///< The next snapshot or journal, until it is whole. Only the writer touches it.
};

/// Gives the whole, closed file `paths.partial` the name `target`, in a way that survives a power cut.
void publish_partial(const ResultPaths& paths, const std::string& target);
/// Returns less than `size` only at the end of the file. Its InputError does not name the file.
std::size_t read_at(int descriptor, std::uint64_t offset, char* into, std::size_t size);
void remove_if_present(const std::string& path);
/// True as well where that cannot be told, so that opening the file reports the cause.
bool is_present(const std::string& path);

}  // namespace tutti::detail
