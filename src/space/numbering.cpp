#include "space/numbering.h"

#include <bit>

namespace tutti::detail {

Numbering::Numbering(const std::vector<Parameter>& parameters) {
    for (const Parameter& parameter : parameters)
        widths_.push_back(std::bit_width(parameter.values.size() - 1));
}

Index Numbering::index_of(const Point& point) {
    std::vector<bool> bits;
    for (std::size_t k = 0; k < point.size(); ++k) {
        for (unsigned bit = 0; bit < widths_[k]; ++bit) bits.push_back((point[k] >> bit & 1U) != 0);
    }
    const std::lock_guard lock(mutex_);
    const auto [entry, is_new] = indices_.try_emplace(std::move(bits), points_.size());
    if (is_new) points_.push_back(&entry->first);
    return entry->second;
}

Point Numbering::point_at(Index index) {
    const std::lock_guard lock(mutex_);
    auto next = points_.at(index)->begin();
    Point point(widths_.size());
    for (std::size_t k = 0; k < point.size(); ++k) {
        for (unsigned bit = 0; bit < widths_[k]; ++bit) point[k] |= (*next++ ? 1U : 0U) << bit;
    }
    return point;
}

Index Numbering::size() {
    const std::lock_guard lock(mutex_);
    return points_.size();
}

}  // namespace tutti::detail
