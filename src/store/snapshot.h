#pragma once

#include <cstdint>
#include <string>

#include "store/results.h"

namespace tutti::detail {

/// Tells which journal belongs with an HDF5 file.
struct SnapshotIds {
    std::uint64_t id = 0;
    std::uint64_t supersedes = 0;  ///< The id of a journal that this file makes obsolete.
};

/// Writes the HDF5 file in place. A failure throws std::runtime_error with its cause alone.
/// If the file at `earlier_path` has the same campaigns, it may be copied to save time.
void write_snapshot(const std::string& path, const Results& results, const SnapshotIds& ids,
                    const std::string& earlier_path = "");

/// Reads the ids and, unless `results` is null, everything else. Its InputErrors do not name the file.
SnapshotIds read_snapshot(const std::string& path, Results* results);

}  // namespace tutti::detail
