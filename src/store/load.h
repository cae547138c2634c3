#pragma once

#include <cstdint>

#include "store/result_paths.h"
#include "store/results.h"

namespace tutti::detail {

/// What the files hold, and where a writer would go on.
struct StoredState {
    Results results;
    std::uint64_t snapshot_id = 0;     ///< 0 unless the results come from an HDF5 file.
    std::uint64_t journal_id = 0;      ///< 0 if there is no journal, or an obsolete one.
    std::uint64_t journal_length = 0;  ///< Without a torn tail.
    std::uint32_t journal_version = 0;
};

StoredState load_state(const ResultPaths& paths);

/// The id of the file, or 0 if it is missing or cannot be read.
std::uint64_t snapshot_id_of(const ResultPaths& paths);
std::uint64_t journal_id_of(const ResultPaths& paths);

}  // namespace tutti::detail
