#pragma once

#include <mutex>
#include <unordered_map>
#include <vector>

#include "space/space.h"

namespace tutti::detail {

/// Numbers points in the order in which it meets them, and keeps each in a few bits for each parameter. Safe
/// to call from any thread.
class Numbering {
public:
    explicit Numbering(const std::vector<Parameter>& parameters);

    Index index_of(const Point& point);
    /// Throws std::out_of_range unless the index is below size().
    Point point_at(Index index);
    Index size();

private:
    std::vector<unsigned> widths_;
    std::mutex mutex_;
    std::unordered_map<std::vector<bool>, Index> indices_;
    std::vector<const std::vector<bool>*> points_;
};

}  // namespace tutti::detail
