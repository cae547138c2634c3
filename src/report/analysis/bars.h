#pragma once

#include <memory>
#include <string>

#include "store/results.h"

// A configuration that is right only sometimes wins no campaign. Ranking looks at one campaign at a time, so
// each first gets the failure as an entry of its final. These entries are not stored.

namespace tutti::detail {

bool is_sometimes_wrong(const Trial& trial);
/// Whether this failed entry of a final stands for a failure in another campaign.
bool is_caught_elsewhere(const Trial& entry);
Results load_for_ranking(const std::string& path);
/// The same results, unless some campaign lacks such an entry.
std::shared_ptr<const Results> ready_for_ranking(std::shared_ptr<const Results> results);

}  // namespace tutti::detail
