#pragma once

#include <string>

#include "report/analysis/campaigns.h"

namespace tutti::detail {

/// A C and C++ header that looks up the campaigns' winners. Its names start with `prefix`, or else with the
/// kernel's name. Throws if no campaign has a winner.
std::string lookup_header(const Results& results, const Campaigns& campaigns, const std::string& prefix);

}  // namespace tutti::detail
