#include "space/group.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <limits>

namespace tutti::detail {
namespace {

constexpr unsigned key_bits = 128;

/// Branch and bound over the sorted keys, which form a tree with one level for each field.
class NearestSearch {
public:
    using Row = std::deque<GroupKey>::const_iterator;

    NearestSearch(const Group& group, GroupKey wanted, Random& random)
        : group_(group), wanted_(wanted), random_(random) {}

    Index run() {
        descend(0, group_.keys.begin(), group_.keys.end(), 0);
        return best_;
    }

private:
    /// Any change costs as much again as one across the whole list, so few changes are preferred.
    std::uint64_t cost_of(const Group::Field& field, GroupKey key) const {
        constexpr std::uint64_t unit = 1 << 24;
        const auto [low, high] = std::minmax({field.of(key), field.of(wanted_)});
        return low == high ? 0 : unit + unit * (high - low) / field.values;
    }

    void consider(const Row& row, std::uint64_t cost) {
        ties_ = cost < best_cost_ ? 1 : ties_ + 1;
        best_cost_ = cost;
        if (random_() % ties_ == 0) best_ = static_cast<Index>(row - group_.keys.begin());
    }

    /// The rows from `first` to `last` agree in the fields before `level`.
    void descend(std::size_t level, const Row& first, const Row& last, std::uint64_t cost) {
        if (level == group_.fields.size()) return consider(first, cost);
        const Group::Field& field = group_.fields[level];
        const auto first_from = [&](std::uint32_t position) {
            return std::partition_point(first, last, [&](GroupKey key) { return field.of(key) < position; });
        };
        Row below = first_from(field.of(wanted_));
        Row above = below;
        while ((below != first || above != last) && (ties_ == 0 || steps_ < max_steps)) {
            const bool up =
                below == first || (above != last && cost_of(field, *above) <= cost_of(field, below[-1]));
            const GroupKey key = up ? *above : below[-1];
            const std::uint64_t total = cost + cost_of(field, key);
            if (total > best_cost_) return;
            ++steps_;
            const Row from = up ? above : first_from(field.of(key));
            const Row to = up ? first_from(field.of(key) + 1) : below;
            (up ? above : below) = up ? to : from;
            descend(level + 1, from, to, total);
        }
    }

    static constexpr std::size_t max_steps = 4096;
    const Group& group_;
    GroupKey wanted_;
    Random& random_;
    Index best_ = 0;
    std::uint64_t best_cost_ = std::numeric_limits<std::uint64_t>::max();
    std::size_t ties_ = 0;
    std::size_t steps_ = 0;
};

}  // namespace

Group::Group(const std::vector<Parameter>& parameters, const std::vector<std::size_t>& members)
    : fields(members.size()) {
    unsigned bits = 0;
    for (std::size_t k = members.size(); k-- > 0;) {
        const auto values = static_cast<std::uint32_t>(parameters[members[k]].values.size());
        const auto width = static_cast<unsigned>(std::bit_width(std::max(values, 1U) - 1));
        fields[k] = {members[k], values, width == 0 ? 0 : bits,
                     static_cast<std::uint32_t>((1ULL << width) - 1)};
        bits += width;
    }
    if (bits > key_bits) {
        throw InputError(fmt::format("too many linked parameters: {} need {} bits, and the limit is {}",
                                     names_of(*this, parameters), bits, key_bits));
    }
}

GroupKey Group::key_of(const Point& point) const {
    GroupKey key = 0;
    for (const Field& field : fields) key |= GroupKey{point[field.parameter]} << field.shift;
    return key;
}

void Group::unpack(GroupKey key, Point& point) const {
    for (const Field& field : fields) point[field.parameter] = field.of(key);
}

std::optional<Index> Group::find(GroupKey key) const {
    const auto found = std::lower_bound(keys.begin(), keys.end(), key);
    if (found == keys.end() || *found != key) return std::nullopt;
    return static_cast<Index>(found - keys.begin());
}

Index Group::nearest(GroupKey key, Random& random) const {
    if (const auto row = find(key)) return *row;
    return NearestSearch(*this, key, random).run();
}

std::string names_of(const Group& group, const std::vector<Parameter>& parameters) {
    std::string names;
    for (const Group::Field& field : group.fields) {
        names += (names.empty() ? "" : ", ") + parameters[field.parameter].name;
    }
    return names;
}

}  // namespace tutti::detail
