#pragma once

#include <string>
#include <vector>

#include "bundle/bundle.h"
#include "report/analysis/campaigns.h"

namespace tutti::detail {

/// A configuration that goes into a header or a bundle.
struct ShippedRow {
    const CampaignRecord* campaign;
    NamedValues parameters;
    BundledChoice::Kind kind = BundledChoice::Kind::winner;
    double time_ms = not_measured;
    std::vector<std::string> comments;
};

/// Every winner, and for each problem and backend what to use on a device that was never tuned. Throws if no
/// campaign has a winner.
std::vector<ShippedRow> shipped_rows(const Campaigns& campaigns);

}  // namespace tutti::detail
