#pragma once

#include "coordinator/campaign/campaign_runs.h"
#include "tutti/progress.h"

namespace tutti::detail {

/// Counts this run's results, to show progress.
class Tally {
public:
    explicit Tally(double started) : started_(started) {}

    void count(const CampaignRun& campaign, Status status);
    Progress progress(const CampaignRuns& campaigns, double now, double deadline) const;

private:
    double started_;
    std::uint64_t finished_ = 0;
    std::uint64_t failed_ = 0;
    const CampaignRun* latest_ = nullptr;  ///< The campaign of the latest result.
};

}  // namespace tutti::detail
