#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "report/analysis/campaigns.h"

namespace tutti::detail {

/// Nothing, a measured number, or text that outlives the export.
using Cell = std::variant<std::monostate, std::int64_t, float, double, bool, std::string_view>;
using CellReader = std::function<Cell(const Trial&)>;

/// One column of the exported table.
struct ExportColumn {
    std::string name;
    /// How to read it in the trials of a campaign.
    std::function<CellReader(const Campaign&)> reader;
    bool is_setting = false;  ///< A parameter or constant, whose floats keep their ".0".
};

/// The users' parameters, listed constants and metrics, what was measured, then marks and extras.
/// No two have the same name.
std::vector<ExportColumn> export_columns(const Results& results, const Campaigns& campaigns);

}  // namespace tutti::detail
