#pragma once

#include <string>
#include <vector>

#include "report/analysis/portability.h"
#include "report/analysis/ranking.h"
#include "report/text.h"
#include "store/extras.h"

namespace tutti::detail {

/// All that `best` tells of one campaign.
struct Standing {
    const Campaign* campaign = nullptr;
    Ranking ranking;
    std::vector<Entry> front;
    bool filtered = false;
    CampaignExtras extras;
};

Standing standing_of(const Campaign& campaign, const Query& query = {});

std::string best_text(const std::vector<Standing>& standings, const std::vector<Portability>& portable);
std::string best_json(const std::vector<Standing>& standings, const std::vector<Portability>& portable);

/// "0.5521 to 0.555", or "-".
std::string interval_text(const Entry& entry);
/// "95% interval 0.5521 to 0.555"; or "3 samples from 0.5521 to 0.555", which are too few for that.
std::string named_interval_text(const Entry& entry);
/// "0.5536 ms (95% interval 0.5521 to 0.5550)"
std::string time_text(const Entry& entry);
/// "1,024", or "2.0e90" for a space with too many configurations to number.
std::string space_size_text(const Campaign& campaign);
/// Where the winner's figures come from, in words.
std::string basis_text(const Standing& standing);
/// The loss, or why there is none.
std::string transfer_text(const ModelLoss& transfer);
/// The objectives and metrics other than time, with their values for an entry.
NamedValues other_quantities(const Standing& standing, const Entry& entry);
/// A header, and a row for each entry: place, note, time, interval, other quantities, extras and parameters.
std::vector<Row> entry_table(const Standing& standing, const std::vector<Entry>& entries);

}  // namespace tutti::detail
