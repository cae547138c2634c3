#pragma once

#include <optional>
#include <vector>

#include "core/value.h"

namespace tutti::detail {

/// Translates between Points of today's parameters and those of a stored campaign, whose lists only grow.
class StoredPoints {
public:
    /// `stored` is empty for a new campaign. Throws InputError if the two name different parameters.
    StoredPoints(const std::vector<Parameter>& today, std::vector<Parameter> stored);

    /// The stored lists, with today's new values appended.
    const std::vector<Parameter>& stored_parameters() const { return stored_; }
    Point to_stored(const Point& point) const;
    /// Nothing if one of its values is no longer listed.
    std::optional<Point> from_stored(const Point& point) const;

private:
    struct Axis {
        std::size_t stored_axis = 0;
        std::vector<std::uint32_t> to_stored;
        std::vector<std::optional<std::uint32_t>> from_stored;
    };
    std::vector<Parameter> stored_;
    std::vector<Axis> axes_;
};

}  // namespace tutti::detail
