#pragma once

#include <optional>
#include <string>
#include <vector>

#include "expr/expression.h"
#include "report/analysis/campaigns.h"
#include "report/analysis/ranking.h"
#include "tutti/results.h"

namespace tutti::detail {

/// Which campaigns a command looks at.
struct Selection {
    std::vector<std::string> devices;  ///< Any of them: a model's name, or else a part of it, in any case.
    std::vector<std::string> problem;  ///< All of them: NAME=VALUE.
    std::optional<std::uint64_t> campaign;
};

/// Throws an InputError that lists the campaigns if the selection matches none.
Campaigns select_campaigns(const Results& results, const Selection& selection);
/// One line for each, with its number.
std::string campaign_list(const Campaigns& campaigns);

/// What `time_ms` means: exports show it as measured, and rankings corrected for drift.
enum class Times : std::uint8_t { as_measured, corrected };

/// Passes the trials for which a Python expression holds. A value that a trial lacks is NaN.
/// It may also name `other_extras`, which only other campaigns need have.
TrialFilter where_filter(const Campaign& campaign, const std::string& expression,
                         const std::vector<std::string>& other_extras = {}, Times times = Times::as_measured);

using TrialNumber = std::function<double(const Trial&)>;
/// A formula with the same names as a filter. The function throws InputError where the formula raises.
TrialNumber trial_number(const Campaign& campaign, const Expression& formula,
                         const std::vector<std::string>& other_extras, Times times);

/// What a user asked for, as it applies to this campaign.
Query query_for(const Campaign& campaign, const tutti::Query& asked,
                const std::vector<std::string>& other_extras);

/// Throws InputError unless it names a measured quantity, or a metric or extra of one of the campaigns.
void check_quantity(const Campaigns& campaigns, const std::string& name);

}  // namespace tutti::detail
