#pragma once

#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "coordinator/campaign/baseline.h"
#include "coordinator/campaign/early_stop.h"
#include "coordinator/campaign/retries.h"
#include "coordinator/campaign/scorer.h"
#include "coordinator/campaign/search.h"
#include "coordinator/campaign/stored_points.h"
#include "coordinator/drift/drift.h"
#include "coordinator/ranks/fleet.h"
#include "store/store.h"

namespace tutti::detail {

inline constexpr const char* caution_note = "caution";

/// "NVIDIA H100, n=1024"
std::string campaign_title(const CampaignRecord& campaign);

/// One campaign while it runs. It keeps its search, baseline, drift and stored records in step, and sends no
/// messages. Indices and Points are those of today's job, and a `stored_device` is a DeviceRecord's id.
class CampaignRun {
public:
    /// In the order in which they come. Any may be skipped.
    enum class Phase : std::uint8_t {
        searching,
        final,        ///< Its leaders are timed against each other.
        ranked,       ///< It waits for the finals of the other models with this problem.
        portability,  ///< It times their leaders too.
        done,
        abandoned,
    };
    /// Of this run, for choosing how far to lease ahead.
    struct Pace {
        double compile_seconds = 0;
        double device_seconds = 0;
        std::uint64_t trials = 0;
    };
    struct TrialEffect {
        Cost cost;
        bool begins_spot_checks = false;  ///< See EarlyStop.
    };

    /// Continues from `earlier`, which for a new campaign holds only its id. Throws InputError.
    CampaignRun(const Plan& plan, Store& store, const Fleet& fleet, std::size_t model, Problem problem,
                const Campaign& earlier, std::set<std::string>& warned_metrics);
    CampaignRun(const CampaignRun&) = delete;
    CampaignRun& operator=(const CampaignRun&) = delete;

    /// Queues the baseline and the starting points. One that is not in the space is an error if the campaign
    /// `is_alone` in its job, and else a warning, since it may suit the others.
    void begin(bool is_alone);
    /// Stores the campaign as it now is. Nothing else may be stored of it before.
    void store_start();
    /// They replace any of the same name. The record is stored again only if that changes it.
    void add_notes(const NamedValues& notes);
    void drop_note(std::string_view name);

    // What it is.
    std::uint32_t id() const { return record_.id; }
    /// Its position in Fleet::models.
    std::size_t model() const { return model_; }
    std::string title() const { return campaign_title(record_); }
    const CampaignRecord& record() const { return record_; }
    /// Only after `store_start`, and valid until the store next changes.
    const Campaign& stored() const { return store_.results().campaigns.at(id()); }

    // Its configurations.
    Point point(Index index) const { return problem_.space.point(index); }
    Point stored_point(Index index) const { return points_.to_stored(point(index)); }
    NamedValues configuration(Index index) const;
    std::optional<Index> find(const NamedValues& values) const;
    std::optional<Index> find_stored(const Point& point) const;
    /// Whether its row is an estimate, so that the search never verified it.
    bool is_estimated(Index index) const;

    // How far it has come.
    Phase phase() const { return phase_; }
    bool is_searching() const { return phase_ == Phase::searching; }
    bool is_over() const { return phase_ >= Phase::done; }
    bool needs_devices() const { return !is_over() && phase_ != Phase::ranked; }
    /// Only to a later phase. It closes the search.
    void move_on_to(Phase next);
    /// Sends a campaign that is done back to a phase after the search.
    void reopen(Phase earlier);
    /// Whether a release that had no audits finished it, and nothing has been added since.
    bool is_from_before_audits() const { return is_from_before_audits_; }

    // The search.
    const Search& search() const { return search_; }
    const EarlyStop& early_stop() const { return early_stop_; }
    const Pace& pace() const { return pace_; }
    /// What a device with `room` for so many trials should try next. They are then in flight.
    std::vector<Index> take_trials(std::size_t room);
    void give_back(Index index) { search_.give_back(index); }
    bool preview(Index index, Cost cost, double seconds) { return search_.preview(index, cost, seconds); }
    void wake_strategy() { search_.wake(); }
    void tell_prior(std::uint32_t source, const NamedValues& configuration, Cost cost) {
        search_.tell_prior(source, configuration, cost);
    }
    /// Stores a result, and lets the search and the early stop learn from it. `update_baseline` must follow.
    TrialEffect add_trial(Index index, std::uint32_t stored_device, const Measurement& measurement,
                          double now);
    void count_compile(double seconds) { pace_.compile_seconds += seconds; }
    bool should_end_search(double now);
    /// Notes what ended it, and moves on to the final.
    void end_search();

    // The baseline.
    const Baseline& baseline() const { return baseline_; }
    /// Whether other configurations cannot be verified until the baseline has run.
    bool needs_baseline_to_verify() const;
    /// The job's baseline, if verification rests on it and --set has left it out.
    std::optional<Point> baseline_outside_space() const;
    /// Moves on past failed candidates, and stores the baseline once it is known. True if ranks must be told.
    bool update_baseline();
    /// Null unless the job names a baseline, and that has failed.
    const Measurement* failure_of_fixed_baseline() const;

    // Drift.
    const Drift& drift() const { return drift_; }
    /// What a stored row's time is to be divided by, as far as is known now.
    double slowness_of(const Trial& row) const;
    /// The configuration that is timed again and again to watch the devices' speed: the first valid one.
    std::optional<Index> drift_probe() const;
    /// The drift probe, if it is time for this device to run it. The next turn comes only after
    /// `add_drift_sample` or `give_back_drift_turn`.
    std::optional<Index> take_drift_turn(std::uint32_t stored_device, double now);
    void give_back_drift_turn(std::uint32_t stored_device, double now) { drift_.skip(stored_device, now); }
    /// Stores a timing of the probe. False, and nothing is stored, if it gave no time.
    bool add_drift_sample(std::uint32_t stored_device, const Measurement& measurement, double now);

    // Finals.
    const Scorer& scorer() const { return scorer_; }
    /// An entry of a final, with its metrics. It has no drift, since all entries share their device's pace.
    Trial make_entry(Index index, std::uint32_t stored_device, Measurement measurement, double now) const {
        return make_trial(index, stored_device, std::move(measurement), now, 1);
    }
    /// Whether the stored final would be the same if it were run again.
    bool has_current_final() const;
    void store_final(Final final) { store_.append(std::move(final)); }

private:
    void fill_record(const ModelGroup& group);
    void restore(const Campaign& earlier);
    void restore_drift(const Campaign& earlier);
    void revise_stored_final(Final final);
    Trial make_trial(Index index, std::uint32_t stored_device, Measurement measurement, double now,
                     float drift) const;
    Cost learn(Index index, const Measurement& measurement, double slowness);
    bool watch_failures(Index index, const Measurement& measurement);
    bool begin_fixed_baseline(bool is_alone);
    void offer_baselines();
    void queue_starting_points(bool is_alone);

    const Plan& plan_;
    Store& store_;
    std::size_t model_;
    Problem problem_;
    StoredPoints points_;
    Scorer scorer_;
    Search search_;
    Drift drift_;
    CampaignRecord record_;
    Retries retries_;
    Baseline baseline_;
    EarlyStop early_stop_;
    Pace pace_;

    Phase phase_ = Phase::searching;
    std::optional<Index> first_valid_;
    std::vector<std::size_t> metric_columns_;  ///< Where each of Job::metrics is stored.
    double probe_since_ = 0;                   ///< Earlier drift samples are of another probe.
    bool are_finals_stale_;  ///< The objectives have changed, or the space holds rows again that it had left
                             ///< out.
    bool is_from_before_audits_;
    bool is_time_up_ = false;
    std::optional<Index> baseline_at_deadline_;
};

bool same_values(const NamedValues& a, const NamedValues& b);
/// How long the measurement kept its device busy.
double device_seconds(const Measurement& measurement);

}  // namespace tutti::detail
