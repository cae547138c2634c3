#pragma once

#include <optional>
#include <string>

#include "report/text/best.h"

// How far a winner can be trusted, in the words that the summary, `best`, the report and the header share.

namespace tutti::detail {

/// The campaign's notes "KIND NAME", by NAME.
NamedValues notes_on(const CampaignRecord& campaign, std::string_view kind);
/// A sentence for each output whose verification proves little.
std::vector<std::string> weaknesses(const CampaignRecord& campaign);
/// Whether it ran with verification turned off, which is then its one weakness.
bool is_unverified(const CampaignRecord& campaign);
std::vector<std::string> tolerances(const CampaignRecord& campaign);
/// Empty unless the winner is the one that the campaign's note is about.
std::string caution_text(const Standing& standing);

struct Audit {
    std::optional<std::uint64_t> launches;
    std::string sanitized;  ///< What the sanitizer did, if it ran.
};
Audit audit_in(const NamedValues& extras);
std::string audit_text(const CampaignRecord& campaign, const Audit& audit);
/// Of the winner.
Audit audit_of(const Standing& standing);
/// Empty for results in which nothing was audited.
std::string audit_text(const Standing& standing);
/// Whether the text has words of its own for this extra.
bool is_audit_extra(const std::string& name);
/// Whether it is part of a profile, which `explain` shows. An application may print one of the same name.
bool is_profile_extra(const Standing& standing, const std::string& name);

/// What ended the search: "max_evaluations", "space" and so on. Empty if that is not stored.
std::string ended_by(const CampaignRecord& campaign);
std::string ending_text(const CampaignRecord& campaign);

/// "95% interval 1.9 to 2.1", or why there is none.
std::string gain_interval_text(const Gain& gain);
/// The gain and the baseline. Empty without a baseline.
std::string gain_text(const Standing& standing);

}  // namespace tutti::detail
