#include "strategies/common/moves.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace tutti::detail {
namespace {

constexpr std::uint32_t values_per_axis = 64;

std::vector<std::uint32_t> values_to_look_at(std::uint32_t count, std::uint32_t from, Random& random) {
    std::vector<std::uint32_t> values(std::min(count, values_per_axis));
    const auto looked_at = static_cast<std::uint32_t>(values.size());
    const std::uint32_t near = count == looked_at ? count : looked_at / 2;
    std::iota(values.begin(), values.begin() + near, std::min(from - std::min(from, near / 2), count - near));
    for (std::uint32_t i = near; i < looked_at; ++i) values[i] = below(count, random);
    std::ranges::sort(values);
    values.erase(std::unique(values.begin(), values.end()), values.end());
    return values;
}

}  // namespace

std::uint64_t below(std::uint64_t limit, Random& random) {
    return std::uniform_int_distribution<std::uint64_t>(0, limit - 1)(random);
}

double uniform(Random& random) { return std::uniform_real_distribution<double>()(random); }

double gaussian(Random& random) { return std::normal_distribution<double>()(random); }

std::vector<std::size_t> axes_of(const Space& space) {
    std::vector<std::size_t> axes;
    for (std::size_t axis = 0; axis < space.parameters().size(); ++axis) {
        if (space.parameters()[axis].values.size() > 1) axes.push_back(axis);
    }
    return axes;
}

std::vector<Index> along_axis(const Space& space, const Point& from, std::size_t axis, Neighbourhood kind,
                              Random& random) {
    const auto count = static_cast<std::uint32_t>(space.parameters()[axis].values.size());
    std::vector<Index> found;
    Point point = from;
    for (const std::uint32_t value : values_to_look_at(count, from[axis], random)) {
        if (value == from[axis]) continue;
        point[axis] = value;
        const std::optional<Index> index = space.find(point);
        if (!index) continue;
        if (kind == Neighbourhood::adjacent && value < from[axis]) found.clear();
        found.push_back(*index);
        if (kind == Neighbourhood::adjacent && value > from[axis]) break;
    }
    return found;
}

Index repair(const Space& space, const Point& point, Random& random) {
    const std::optional<Index> index = space.find(point);
    return index ? *index : space.nearest(point, random);
}

Index mutate(const Space& space, Index from, std::size_t changes, Random& random) {
    std::vector<std::size_t> axes = axes_of(space);
    const Point origin = space.point(from);
    Point point;
    // A draw costs less than a repair, and does not favour the edge of the valid region.
    for (int attempt = 0; attempt < 4; ++attempt) {
        point = origin;
        for (std::size_t i = 0; i < std::min(changes, axes.size()); ++i) {
            std::swap(axes[i], axes[i + below(axes.size() - i, random)]);
            const std::size_t count = space.parameters()[axes[i]].values.size();
            point[axes[i]] = (point[axes[i]] + 1 + below(count - 1, random)) % count;
        }
        if (const std::optional<Index> index = space.find(point)) return *index;
    }
    return space.nearest(point, random);
}

Position position_of(const Space& space, Index index) {
    const Point point = space.point(index);
    Position position(point.size());
    for (std::size_t axis = 0; axis < point.size(); ++axis) {
        position[axis] = (point[axis] + 0.5) / static_cast<double>(space.parameters()[axis].values.size());
    }
    return position;
}

Index snap(const Space& space, const Position& position, Random& random) {
    Point point(position.size());
    for (std::size_t axis = 0; axis < point.size(); ++axis) {
        const auto count = static_cast<double>(space.parameters()[axis].values.size());
        point[axis] = static_cast<std::uint32_t>(std::clamp(position[axis] * count, 0.0, count - 1));
    }
    return repair(space, point, random);
}

}  // namespace tutti::detail
