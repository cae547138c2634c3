#include "space/space.h"

#include <algorithm>
#include <limits>
#include <numeric>
#include <stdexcept>

#include "space/build.h"
#include "space/numbering.h"

namespace tutti::detail {

/// An index is a mixed-radix number with one digit for each group: a row of its keys.
struct Space::Groups {
    Groups(std::vector<Parameter> all_parameters, GroupList all_groups)
        : parameters(std::move(all_parameters)),
          groups(std::move(all_groups.listed)),
          loose(std::move(all_groups.loose)),
          strides(groups.size()) {
        for (std::size_t g = groups.size(); g-- > 0;) {
            strides[g] = size;
            if (__builtin_mul_overflow(size, groups[g].keys.size(), &size) || size > vast_size)
                size = vast_size;
        }
        if (loose.empty() && size != vast_size) return;
        size = vast_size;
        Point first(parameters.size());
        for (const Group& group : groups) group.unpack(group.keys[0], first);
        for (const LooseGroup& group : loose) group.set_to_first(first);
        numbering = std::make_unique<Numbering>(parameters);
        numbering->index_of(first);
    }

    Index row(Index index, std::size_t g) const { return index / strides[g] % groups[g].keys.size(); }
    void check(Index index) const {
        if (index >= size) throw std::out_of_range("a configuration's index is outside its space");
    }

    std::vector<Parameter> parameters;
    std::vector<Group> groups;
    std::vector<LooseGroup> loose;
    std::vector<Index> strides;
    Index size = 1;
    std::unique_ptr<Numbering> numbering;  ///< Of a vast space, in place of the digits.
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

/// Multiplies a number in decimal digits.
void multiply(std::string& digits, std::uint64_t factor) {
    std::uint64_t carry = 0;
    for (std::size_t k = digits.size(); k-- > 0; carry /= 10) {
        carry += factor * static_cast<std::uint64_t>(digits[k] - '0');
        digits[k] = static_cast<char>('0' + carry % 10);
    }
    if (carry > 0) digits.insert(0, std::to_string(carry));
}

std::vector<Index> neighbours_by_trial(const Space& space, Point point, Neighbourhood kind) {
    std::vector<Index> found;
    for (std::size_t k = 0; k < point.size(); ++k) {
        const std::uint32_t own = point[k];
        for (const std::uint32_t step : {~0U, 1U}) {
            for (point[k] = own + step; point[k] < space.parameters()[k].values.size(); point[k] += step) {
                const std::optional<Index> index = space.find(point);
                if (index) found.push_back(*index);
                if (index && kind == Neighbourhood::adjacent) break;
            }
        }
        point[k] = own;
    }
    return found;
}

}  // namespace

Space::Space(std::vector<Parameter> parameters, const std::vector<Expression>& restrictions,
             const Scope& scope) {
    GroupList groups = build_groups(parameters, restrictions, scope);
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
    groups_ = std::make_shared<const Groups>(std::move(parameters), GroupList{std::move(groups)});
}

const std::vector<Parameter>& Space::parameters() const { return groups_->parameters; }
Index Space::size() const { return groups_->size; }

std::string Space::count() const {
    if (!is_vast()) return std::to_string(size());
    std::string digits = "1";
    for (const Group& group : groups_->groups) multiply(digits, group.keys.size());
    for (const LooseGroup& group : groups_->loose) {
        for (const std::size_t member : group.members()) multiply(digits, parameters()[member].values.size());
    }
    return groups_->loose.empty() ? digits : "at most " + digits;
}

std::string Space::short_count() const {
    std::string text = count();
    const std::size_t first = text.find_first_of("0123456789");
    const std::size_t exponent = text.size() - first - 1;
    if (!is_vast() || exponent == 0) return text;
    return text.substr(0, first + 1) + "." + text[first + 1] + "e" + std::to_string(exponent);
}

Index Space::draw(Random& random) const {
    groups_->check(0);
    if (!is_vast()) return std::uniform_int_distribution<Index>(0, size() - 1)(random);
    Point drawn(parameters().size());
    for (const Group& group : groups_->groups) group.unpack(group.keys[random() % group.keys.size()], drawn);
    for (const LooseGroup& group : groups_->loose) group.draw(drawn, random);
    return groups_->numbering->index_of(drawn);
}

bool Space::allows(const Point& point) const {
    const auto lists = [&](const Group& group) {
        // A lone parameter that has all its values needs no search.
        const bool is_free = group.fields.size() == 1 && group.keys.size() == group.fields[0].values;
        return is_free || group.find(group.key_of(point));
    };
    return is_within(parameters(), point) && std::ranges::all_of(groups_->groups, lists) &&
           std::ranges::all_of(groups_->loose, [&](const LooseGroup& group) { return group.allows(point); });
}

Point Space::point(Index index) const {
    groups_->check(index);
    if (is_vast()) {
        Numbering& numbering = *groups_->numbering;
        if (index < numbering.size()) return numbering.point_at(index);
        // Not the draws of a strategy with a small seed.
        Random random(~index);
        for (int tries = 0; tries < repeats_of_a_spent_space && index >= numbering.size(); ++tries)
            draw(random);
        return numbering.point_at(index);
    }
    Point result(parameters().size());
    for (std::size_t g = 0; g < groups_->groups.size(); ++g) {
        const Group& group = groups_->groups[g];
        group.unpack(group.keys[groups_->row(index, g)], result);
    }
    return result;
}

std::optional<Index> Space::find(const Point& point) const {
    if (is_vast()) return allows(point) ? std::optional(groups_->numbering->index_of(point)) : std::nullopt;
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
    if (is_vast()) return neighbours_by_trial(*this, point(index), kind);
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
    if (is_vast()) {
        for (const Group& group : groups_->groups)
            group.unpack(group.keys[group.nearest(group.key_of(clamped), random)], clamped);
        for (const LooseGroup& group : groups_->loose) group.repair(clamped, random);
        return groups_->numbering->index_of(clamped);
    }
    Index index = 0;
    for (const Group& group : groups_->groups) {
        index = index * group.keys.size() + group.nearest(group.key_of(clamped), random);
    }
    return index;
}

}  // namespace tutti::detail
