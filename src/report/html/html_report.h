#pragma once

#include <string>

#include "report/html/html.h"
#include "report/text/best.h"

namespace tutti::detail {

/// One page of under 5 MB that needs no other file and no network.
std::string html_report(const Results& results, const Campaigns& campaigns);

/// A campaign's figures, charts, leaders and failures.
Html campaign_section(const Results& results, const Standing& standing, bool open);
std::string gain_figure(const Ranking& ranking);

}  // namespace tutti::detail
