#pragma once

#include <unordered_set>

#include "store/results.h"

namespace tutti::detail {

/// Tells the rows that a campaign's current space leaves out.
class OutsideRows {
public:
    explicit OutsideRows(const CampaignRecord& campaign)
        : points_(campaign.outside.begin(), campaign.outside.end()) {}

    bool operator()(const Trial& trial) const { return !points_.empty() && points_.contains(trial.point); }

private:
    std::unordered_set<Point, PointHash> points_;
};

}  // namespace tutti::detail
