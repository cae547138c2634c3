#pragma once

#include <optional>
#include <string>

#include "evaluation/contents.h"

namespace tutti::detail {

struct WorkloadData {
    ArgumentBytes initial;
    ArgumentBytes expected;
};

/// Keeps one workload's data in a file that outlives the device process, so that a restart after a fault need
/// not run the reference again.
class WorkloadCache {
public:
    /// Borrows the descriptor.
    explicit WorkloadCache(int descriptor) : descriptor_(descriptor) {}

    /// If there is no room, nothing is kept, which only costs time after a restart.
    void put(const std::string& key, const ArgumentBytes& initial, const ArgumentBytes& expected) const;
    std::optional<WorkloadData> find(const std::string& key, std::size_t arguments) const;

private:
    int descriptor_;
};

}  // namespace tutti::detail
