#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "store/results.h"

namespace tutti::detail {

/// A campaign's extras by configuration, for showing them: a finalist has those of the search and of the
/// leaders' final. It points into the campaign.
class CampaignExtras {
public:
    CampaignExtras() = default;
    explicit CampaignExtras(const Campaign& campaign);

    const std::vector<std::string>& names() const { return names_; }
    /// The trial's own, or else that of the configuration's other measurement. Null if neither has it.
    const Value* find(const Trial& trial, const std::string& name) const;
    /// All that `find` gives, in the order of `names`.
    NamedValues of(const Trial& trial) const;

private:
    std::vector<std::string> names_;
    std::unordered_map<Point, std::vector<const NamedValues*>, PointHash> finalists_;
};

}  // namespace tutti::detail
