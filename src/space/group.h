#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <vector>

#include "space/space.h"

namespace tutti::detail {

/// The positions of a group's parameters as bit fields, the first parameter's highest.
__extension__ using GroupKey = unsigned __int128;

/// Parameters that restrictions link, with their valid combinations.
struct Group {
    struct Field {
        std::size_t parameter = 0;
        std::uint32_t values = 0;
        unsigned shift = 0;
        std::uint32_t mask = 0;

        std::uint32_t of(GroupKey key) const {
            // Most keys are short, and a 64-bit shift is much faster.
            if (shift <= 32)
                return static_cast<std::uint32_t>(static_cast<std::uint64_t>(key) >> shift) & mask;
            return static_cast<std::uint32_t>(key >> shift) & mask;
        }
        GroupKey with(GroupKey key, std::uint32_t position) const {
            return key ^ (GroupKey{of(key) ^ position} << shift);
        }
    };

    /// `members` are places in `parameters`, in rising order.
    Group(const std::vector<Parameter>& parameters, const std::vector<std::size_t>& members);

    /// The point's positions are in range.
    GroupKey key_of(const Point& point) const;
    void unpack(GroupKey key, Point& point) const;
    std::optional<Index> find(GroupKey key) const;
    /// The row of a near valid combination. The group is not empty.
    Index nearest(GroupKey key, Random& random) const;

    std::vector<Field> fields;
    std::deque<GroupKey> keys;  ///< Sorted. A deque grows without copying.
};

/// "a, b, c"
std::string names_of(const Group& group, const std::vector<Parameter>& parameters);

}  // namespace tutti::detail
