#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace tutti::detail::cuda {

/// Those of the entries that synchronise their grid, and so trap unless their launch is cooperative.
std::vector<std::string> grid_syncing_entries(std::string_view ptx, const std::vector<std::string>& entries);

}  // namespace tutti::detail::cuda
