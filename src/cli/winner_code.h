#pragma once

#include <string>

#include "store/results.h"

// Both throw InputError if the results do not hold the winner's program, or its language has no such code.

namespace tutti::detail {

/// Made again from the stored source and options.
std::string winner_ptx(const Results& results, const CampaignRecord& campaign, const Point& winner);
/// Of the binary that was timed, where the results hold that.
std::string winner_sass(const Results& results, const CampaignRecord& campaign, const Point& winner);

}  // namespace tutti::detail
