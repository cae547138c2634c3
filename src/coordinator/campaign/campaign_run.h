#pragma once

#include <set>

#include "coordinator/campaign/baseline.h"
#include "coordinator/campaign/drift.h"
#include "coordinator/campaign/early_stop.h"
#include "coordinator/campaign/point_map.h"
#include "coordinator/campaign/scorer.h"
#include "coordinator/ranks/fleet.h"

namespace tutti {

/// One campaign while it runs. Indices and Points are those of today's job.
struct CampaignRun {
    enum class Phase : std::uint8_t { searching, final, ranked, portability, done, abandoned };

    /// Continues from `stored`, which for a new campaign holds only its id. Throws InputError.
    CampaignRun(const Plan& run_plan, const Fleet& fleet, std::size_t model_position, Problem own_problem,
                const Campaign& stored, std::set<std::string>& warned_metrics);
    CampaignRun(const CampaignRun&) = delete;
    CampaignRun& operator=(const CampaignRun&) = delete;

    /// Queues the baseline and the starting points. `is_alone` if the job has no other campaign.
    void begin(bool is_alone);

    std::uint32_t id() const { return record.id; }
    /// "NVIDIA H100, n=1024"
    std::string title() const;
    NamedValues configuration(Index index) const;
    std::optional<Index> find(const NamedValues& values) const;
    std::optional<Index> find_stored(const Point& point) const;
    Trial make_trial(Index index, std::uint32_t device, Measurement measurement, double now);
    /// Tells the search.
    Cost learn(Index index, const Measurement& measurement, double slowness);

    const Plan& plan;
    std::size_t model;
    Problem problem;
    StoredPoints points;
    Scorer scorer;
    Search search;
    Drift drift;
    CampaignRecord record;
    Baseline baseline;
    EarlyStop early_stop;

    Phase phase = Phase::searching;
    std::optional<Index> reference;  ///< The first configuration that ran: drift is measured with it.
    std::optional<Index> leader;
    std::size_t rows_outside = 0;             ///< Stored trials that today's space leaves out.
    std::vector<std::size_t> metric_columns;  ///< Where each of Job::metrics is stored.
    bool objectives_changed = false;
    std::set<Rank> briefed;

    /// Of this run, for choosing how far to lease ahead.
    struct Pace {
        double compile_seconds = 0;
        double device_seconds = 0;
        std::uint64_t trials = 0;
    } pace;

private:
    void describe(const ModelGroup& group);
    void restore(const Campaign& stored);
    void begin_baseline(bool is_alone);
};

bool same_values(const NamedValues& a, const NamedValues& b);
double device_seconds(const Measurement& measurement);

}  // namespace tutti
