#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "report/analysis/campaigns.h"

namespace tutti::detail {

enum class TableFormat : std::uint8_t { csv, json };

/// Writes a row for each trial for which `where` holds, in order of evaluation, a block at a time.
void export_table(const Results& results, const Campaigns& campaigns, const std::string& where,
                  TableFormat format, const std::function<void(std::string_view)>& write);

}  // namespace tutti::detail
