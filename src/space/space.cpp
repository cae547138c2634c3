#include "space/space.h"

#include <algorithm>
#include <limits>
#include <numeric>
#include <stdexcept>

#include "space/build.h"

namespace tutti::detail {

/// An index is a mixed-radix number with one digit for each group: a row of its keys.
struct Space::Groups {
    Groups(std::vector<Parameter> all_parameters, std::vector<Group> all_groups)
        : parameters(std::move(all_parameters)), groups(std::move(all_groups)), strides(groups.size()) {
        for (std::size_t g = groups.size(); g-- > 0;) {
            strides[g] = size;
            if (__builtin_mul_overflow(size, groups[g].keys.size(), &size) ||
                size > static_cast<Index>(std::numeric_limits<std::int64_t>::max())) {
                throw InputError("the space has more configurations than the limit of 2**63 - 1");
            }
        }
    }

    Index row(Index index, std::size_t g) const { return index / strides[g] % groups[g].keys.size(); }
    void check(Index index) const {
        if (index >= size) throw std::out_of_range("a configuration's index is outside its space");
    }

    std::vector<Parameter> parameters;
    std::vector<Group> groups;
    std::vector<Index> strides;
    Index size = 1;
};

namespace {

bool is_within(const std::vector<Parameter>& parameters, const Point& point) {
    return std::ranges::equal(point, parameters, [](std::uint32_t position, const Parameter& parameter) {
        return position < parameter.values.size();
    });
}

/// The rows that differ from `key` in this field alone, in the order of its values.
std::vector<Index> rows_along(const Group& group, const Group::Field& field, GroupKey key,
                              Neighbourhood kind) {
    std::vector<Index> rows;
    for (const std::uint32_t step : {~0U, 1U}) {
        for (std::uint32_t position = field.of(key) + step; position < field.values; position += step) {
            const auto row = group.find(field.with(key, position));
            if (row) rows.push_back(*row);
            if (row && kind == Neighbourhood::adjacent) break;
        }
    }
    std::ranges::sort(rows);
    return rows;
}

}  // namespace

Space::Space(std::vector<Parameter> parameters, const std::vector<Expression>& restrictions,
             const Scope& scope) {
    std::vector<Group> groups = build_groups(parameters, restrictions, scope);
    groups_ = std::make_shared<const Groups>(std::move(parameters), std::move(groups));
}

Space::Space(std::vector<Parameter> parameters, const std::vector<Point>& points) {
    std::vector<std::size_t> all(parameters.size());
    std::iota(all.begin(), all.end(), std::size_t{0});
    std::vector<Group> groups{Group(parameters, all)};
    auto& keys = groups[0].keys;
    for (const Point& point : points) {
        if (!is_within(parameters, point))
            throw std::out_of_range("a point is outside its parameters' values");
        keys.push_back(groups[0].key_of(point));
    }
    std::sort(keys.begin(), keys.end());
    keys.erase(std::unique(keys.begin(), keys.end()), keys.end());
    groups_ = std::make_shared<const Groups>(std::move(parameters), std::move(groups));
}

const std::vector<Parameter>& Space::parameters() const { return groups_->parameters; }
Index Space::size() const { return groups_->size; }

Point Space::point(Index index) const {
    groups_->check(index);
    Point result(parameters().size());
    for (std::size_t g = 0; g < groups_->groups.size(); ++g) {
        const Group& group = groups_->groups[g];
        group.unpack(group.keys[groups_->row(index, g)], result);
    }
    return result;
}

std::optional<Index> Space::find(const Point& point) const {
    if (!is_within(parameters(), point)) return std::nullopt;
    Index index = 0;
    for (const Group& group : groups_->groups) {
        const auto row = group.find(group.key_of(point));
        if (!row) return std::nullopt;
        index = index * group.keys.size() + *row;
    }
    return index;
}

std::vector<Index> Space::neighbours(Index index, Neighbourhood kind) const {
    groups_->check(index);
    std::vector<Index> found;
    for (std::size_t g = 0; g < groups_->groups.size(); ++g) {
        const Group& group = groups_->groups[g];
        const Index own_row = groups_->row(index, g);
        for (const Group::Field& field : group.fields) {
            for (const Index row : rows_along(group, field, group.keys[own_row], kind)) {
                found.push_back(index + (row - own_row) * groups_->strides[g]);
            }
        }
    }
    return found;
}

Index Space::nearest(const Point& point, Random& random) const {
    groups_->check(0);
    Point clamped(parameters().size());
    for (std::size_t k = 0; k < clamped.size(); ++k) {
        clamped[k] = std::min<std::uint32_t>(point.at(k), parameters()[k].values.size() - 1);
    }
    Index index = 0;
    for (const Group& group : groups_->groups) {
        index = index * group.keys.size() + group.nearest(group.key_of(clamped), random);
    }
    return index;
}

}  // namespace tutti::detail
