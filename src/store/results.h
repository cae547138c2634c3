#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <unordered_map>
#include <utility>
#include <variant>
#include <vector>

#include "core/device_info.h"
#include "core/measurement.h"
#include "core/value.h"

// Each `serialize` here, and in the types these hold, is part of the journal's format.
// A new fact goes into a record's `notes` or a measurement's `extras`, which need no new format.

namespace tutti::detail {

/// What was tuned. A later record replaces an earlier one.
struct JobRecord {
    std::string path;
    std::string text;
    std::string kernel_name;
    std::map<std::string, std::string> sources;  ///< Sources and headers, without data files.
    std::vector<std::pair<std::string, std::string>> fingerprint;
    std::string verification;  ///< In words, such as "compared with the baseline's outputs".
    bool cold_cache = false;
    NamedValues notes;

    template <class Archive>
    void serialize(Archive& archive) {
        archive(path, text, kernel_name, sources, fingerprint, verification, cold_cache, notes);
    }
};

/// One start of `tune`. A record with a known id replaces the earlier one; this holds for the next two as
/// well.
struct RunRecord {
    enum class State : std::uint8_t { running, done, stopped, failed };  ///< A killed run stays `running`.
    std::uint32_t id = 0;                                                ///< Its position in Results::runs.
    State state = State::running;
    double started_unix = 0;
    double started_s = 0;  ///< On the tuning clock, which counts the seconds of all runs and no gaps.
    double ended_s = 0;
    double time_limit_s = not_measured;
    std::uint32_t ranks = 1;
    std::uint32_t compile_slots = 0;
    std::map<std::string, std::string> environment;  ///< Version, command line, Slurm job and so on.
    NamedValues notes;

    template <class Archive>
    void serialize(Archive& archive) {
        archive(id, state, started_unix, started_s, ended_s, time_limit_s, ranks, compile_slots, environment,
                notes);
    }
};

struct DeviceRecord {
    std::uint32_t id = 0;  ///< Its position in Results::devices.
    DeviceInfo info;
    std::string flag;  ///< Empty while healthy; else why it is slow, throttled, retired or skipped.
    NamedValues notes;

    template <class Archive>
    void serialize(Archive& archive) {
        archive(id, info, flag, notes);
    }
};

/// One device model with one problem.
struct CampaignRecord {
    std::uint32_t id = 0;  ///< Its position in Results::campaigns.
    DeviceModel model;
    std::string compiler;
    NamedValues constants;
    std::vector<std::string> listed_constants;
    std::vector<std::int64_t> problem_size;
    /// Every Point of the campaign refers to these lists, so a later record may only append values.
    std::vector<Parameter> parameters;
    std::vector<std::string> metrics;  ///< A later record may only append; older trials then have fewer.
    std::vector<Objective> objectives{Objective{}};
    std::string strategy;
    std::uint64_t seed = 0;
    std::uint64_t space_size = 0;
    std::uint64_t planned = 0;  ///< Evaluations that the budget allows.
    Point baseline;             ///< Empty until known.
    NamedValues notes;
    /// The stored rows that the current space leaves out, which cannot win. Each record gives all of them.
    std::vector<Point> outside;

    template <class Archive>
    void serialize(Archive& archive) {
        archive(id, model, compiler, constants, listed_constants, problem_size, parameters, metrics,
                objectives, strategy, seed, space_size, planned, baseline, notes, outside);
    }
};

/// A configuration's one result in the search.
struct Trial {
    std::uint32_t campaign = 0;
    std::uint32_t device = 0;
    Point point;
    double finished_s = 0;  ///< On the tuning clock.
    float drift = 1;        ///< How much slower than its model this device ran; times are stored as measured.
    Measurement measurement;
    std::vector<double> metrics;

    template <class Archive>
    void serialize(Archive& archive) {
        archive(campaign, device, point, finished_s, drift, measurement, metrics);
    }
};

/// A later result for a configuration, as from a retry. It takes over the earlier one's row, or adds a row if
/// there is none, and puts both finals out of date.
struct Replacement {
    Trial trial;

    template <class Archive>
    void serialize(Archive& archive) {
        archive(trial);
    }
};

/// Configurations re-timed against each other, interleaved, on one device. Replaces an earlier one of its
/// kind.
struct Final {
    enum class Kind : std::uint8_t {
        leaders,  ///< The campaign's leaders and baseline. One that failed here or on an extra size cannot
                  ///< win.
        portability,  ///< The finalists of every model with this problem, where this model's space holds
                      ///< them.
    };
    std::uint32_t campaign = 0;
    Kind kind = Kind::leaders;
    std::uint64_t trials_seen = 0;  ///< It is out of date once the campaign has more trials.
    std::vector<Trial> entries;
    NamedValues notes;

    template <class Archive>
    void serialize(Archive& archive) {
        archive(campaign, kind, trials_seen, entries, notes);
    }
};

/// The campaign's reference configuration, timed again on one device.
struct DriftSample {
    std::uint32_t campaign = 0;
    std::uint32_t device = 0;
    double at_s = 0;
    double time_ms = 0;
    double ratio = 1;

    template <class Archive>
    void serialize(Archive& archive) {
        archive(campaign, device, at_s, time_ms, ratio);
    }
};

/// A configuration about to run after a run that died. One that takes the job down each time is found so.
struct Attempt {
    std::uint32_t campaign = 0;
    Point point;

    template <class Archive>
    void serialize(Archive& archive) {
        archive(campaign, point);
    }
};

/// Bytes that belong with the results, such as a winner's binary. A later one replaces one of the same name,
/// so name it by its hash, and give that name in an extra or a note.
struct Attachment {
    std::string name;
    std::string bytes;

    template <class Archive>
    void serialize(Archive& archive) {
        archive(name, bytes);
    }
};

using Record = std::variant<JobRecord, RunRecord, DeviceRecord, CampaignRecord, Trial, Final, DriftSample,
                            Attempt, Replacement, Attachment>;

/// Finds a configuration among trials that only grow. It costs nothing until it is first asked.
class RowFinder {
public:
    /// `trials.size()` if it has no row.
    std::size_t find(const std::vector<Trial>& trials, const Point& point);

private:
    std::unordered_map<Point, std::size_t, PointHash> rows_;
    std::size_t indexed_ = 0;
};

struct Campaign {
    CampaignRecord info;
    std::vector<Trial> trials;  ///< In order of first evaluation: a replaced row keeps its place.
    Final leaders;              ///< Without entries until it has run.
    Final portability;
    std::vector<DriftSample> drift;
    std::vector<Attempt> attempts;  ///< Only those that have no trial yet.
    RowFinder row_finder;           ///< For replacements.
};

/// Everything in a results file and its journal.
struct Results {
    JobRecord job;
    std::vector<RunRecord> runs;
    std::vector<DeviceRecord> devices;
    std::vector<Campaign> campaigns;
    std::map<std::string, std::string> attachments;  ///< Bytes by name.

    /// Throws InputError if the record refers to a campaign, device or value that does not exist.
    void apply(Record record);
};

/// A metric, measured quantity or extra by name; NaN if the trial lacks it. A metric hides an extra.
double quantity(const CampaignRecord& campaign, const Trial& trial, const std::string& name);
/// The names of the extras that any of these trials has, in order of first appearance.
std::vector<std::string> extra_names(const std::vector<Trial>& trials);
/// The same for a campaign's search and finals.
std::vector<std::string> extra_names(const Campaign& campaign);

}  // namespace tutti::detail
