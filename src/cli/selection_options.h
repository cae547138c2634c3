#pragma once

#include "cli/command.h"
#include "report/analysis/selection.h"

namespace tutti::detail {

/// The options that choose among the campaigns of a results file.
inline void add_selection_options(Options& options, Selection& selection) {
    options.add("--device", &selection.devices,
                "Only this device model: its name or a part of it; may be repeated");
    options.add("--problem", &selection.problem,
                "Only the problem with this constant, as NAME=VALUE; may be repeated");
    options.add("--campaign", &selection.campaign, "Only the campaign with this number");
}

inline void add_metric_option(Options& options, std::vector<std::string>& definitions) {
    options.add("--metric", &definitions, "Add a metric, as NAME=EXPRESSION; may be repeated");
}

}  // namespace tutti::detail
