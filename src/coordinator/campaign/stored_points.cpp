#include "coordinator/campaign/stored_points.h"

#include <algorithm>
#include <map>

#include "core/error.h"

namespace tutti::detail {
namespace {

void require_names_in(const std::vector<Parameter>& these, const std::vector<Parameter>& those,
                      const std::string& change) {
    for (const Parameter& parameter : these) {
        if (std::ranges::find(those, parameter.name, &Parameter::name) != those.end()) continue;
        throw InputError("parameter " + parameter.name + " was " + change +
                         " since the stored results were measured; use --overwrite or another output");
    }
}

}  // namespace

StoredPoints::StoredPoints(const std::vector<Parameter>& today, std::vector<Parameter> stored)
    : stored_(std::move(stored)) {
    if (stored_.empty()) stored_ = today;
    require_names_in(today, stored_, "added");
    require_names_in(stored_, today, "removed");
    for (const Parameter& parameter : today) {
        const auto known = std::ranges::find(stored_, parameter.name, &Parameter::name);
        std::map<Value, std::uint32_t> positions;
        for (std::uint32_t k = 0; k < known->values.size(); ++k) positions.emplace(known->values[k], k);

        Axis axis{static_cast<std::size_t>(known - stored_.begin())};
        for (const Value& value : parameter.values) {
            const auto [position, is_new] = positions.emplace(value, known->values.size());
            if (is_new) known->values.push_back(value);
            axis.to_stored.push_back(position->second);
        }
        axis.from_stored.resize(known->values.size());
        for (std::uint32_t k = 0; k < axis.to_stored.size(); ++k) axis.from_stored[axis.to_stored[k]] = k;
        axes_.push_back(std::move(axis));
    }
}

Point StoredPoints::to_stored(const Point& point) const {
    Point stored(axes_.size());
    for (std::size_t k = 0; k < axes_.size(); ++k)
        stored[axes_[k].stored_axis] = axes_[k].to_stored[point[k]];
    return stored;
}

std::optional<Point> StoredPoints::from_stored(const Point& point) const {
    if (point.size() != axes_.size()) return std::nullopt;
    Point today;
    today.reserve(axes_.size());
    for (const Axis& axis : axes_) {
        const auto position = axis.from_stored.at(point[axis.stored_axis]);
        if (!position) return std::nullopt;
        today.push_back(*position);
    }
    return today;
}

}  // namespace tutti::detail
