#pragma once

#include <map>

#include "coordinator/campaign/campaign_runs.h"

namespace tutti::detail {

/// The configurations that win no campaign of the job, since one campaign found them right only sometimes or
/// saw them fail the sanitizer. A ban is stored as a failed entry in the final of each campaign where the
/// configuration ran well, whether or not that campaign is part of this run.
class Bans {
public:
    /// Takes up the bans of the stored results. It stores nothing.
    explicit Bans(Store& store);

    /// For a result of the search. A ban that follows from it waits for `enforce`, since there may be many.
    void review_row(const CampaignRun& campaign, Index index, const Measurement& measurement);
    /// For any later result. A ban that follows from it is stored at once, and warned of.
    void review_repeat(const CampaignRun& campaign, Index index, Task::Kind kind, const Trial& entry);

    /// Stores the bans that are new since the last call. A final that loses its winner is then out of date.
    void enforce();
    /// Stores all bans that concern this campaign's rows.
    void enforce_in(std::uint32_t campaign);

private:
    /// False if the configuration was banned already.
    bool add(const CampaignRecord& where, const Point& point, const Measurement& failure,
             const char* offence);
    /// Stores the bans of these valid results.
    void store_bans(const Campaign& campaign, const std::vector<const Trial*>& suspects);

    Store& store_;
    std::map<NamedValues, Measurement> failures_;  ///< By configuration, sorted by name.
    bool has_new_ = false;
};

/// Notes a "caution" in each campaign whose winner failed in another one.
void note_cautions(const Results& results, CampaignRuns& campaigns);

}  // namespace tutti::detail
