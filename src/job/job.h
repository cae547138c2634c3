#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "backends/traits.h"
#include "compute/computation.h"
#include "core/device_info.h"
#include "core/measurement.h"
#include "core/profile.h"
#include "core/shared_bytes.h"
#include "expr/expression.h"
#include "job/application.h"
#include "job/argument.h"
#include "job/code.h"

namespace tutti::detail {

struct MeasureSettings {
    double compile_timeout = 120;  ///< All in seconds.
    double run_timeout = 30;       ///< For one launch.
    double reference_timeout = 600;
    double lease_timeout = 60;  ///< A worker silent for this long loses its work.
    double drift_interval = 30;
    std::uint32_t samples = 0;  ///< 0 samples adaptively.
    std::uint32_t max_samples = 32;
    double precision = 0.01;  ///< Adaptive sampling ends when the interval's half-width is this fraction.
    bool cold_cache = false;
    std::uint32_t finalists = 8;  ///< 0 leaves out the final.
    bool energy = false;          ///< Also set by a metric or objective that names energy_j or power_w.
    double energy_seconds = 1;
    bool error = false;                    ///< Also set by a metric or objective that names it.
    Profiling profile = Profiling::quick;  ///< Set to `all` by a metric or objective that names a counter.
    std::optional<bool> screen;            ///< See screens_losers.
    std::optional<bool> restore;  ///< Arrays that are updated in place. Unset: if their values matter.

    template <class Archive>
    void serialize(Archive& archive) {
        archive(compile_timeout, run_timeout, reference_timeout, lease_timeout, drift_interval, samples,
                max_samples, precision, cold_cache, finalists, energy, energy_seconds, error, profile, screen,
                restore);
    }
};

/// Budgets hold for each campaign, and the first one reached ends its search.
struct SearchSettings {
    std::string strategy = "auto";
    NamedValues options;
    std::vector<std::string> command;  ///< The program behind the `external` strategy.
    Origin origin;
    std::uint64_t seed = 1;
    std::optional<std::uint64_t> max_evaluations;
    std::optional<double> fraction;
    std::optional<double> time_limit;                ///< Seconds, for the whole job.
    std::optional<std::uint64_t> stagnation;         ///< Evaluations without a better result.
    std::optional<double> converge;                  ///< How sure it must be that no gain of 1% is left.
    std::vector<NamedValues> start;                  ///< Tried first. Each names every parameter.
    std::vector<std::string> priors;                 ///< Paths that open from the current folder.
    std::vector<Objective> objectives{Objective{}};  ///< The first one picks the winner.
    std::vector<Status> retry;                       ///< Stored rows with these are measured again.

    static constexpr double usual_sureness = 0.95;
    /// Whether a budget can end the search before it reaches a count that is known beforehand.
    bool may_end_early() const { return time_limit || stagnation || converge; }
    template <class Archive>
    void serialize(Archive& archive) {
        archive(strategy, options, command, origin, seed, max_evaluations, fraction, time_limit, stagnation,
                converge, start, priors, objectives, retry);
    }
};

/// Parameters and techniques that tutti supplies for a kernel written without any.
struct Restructuring {
    bool block = false;
    bool merge = false;
    bool unroll = false;
    bool registers = false;
    Origin origin;

    bool any() const { return block || merge || unroll || registers; }
    template <class Archive>
    void serialize(Archive& archive) {
        archive(block, merge, unroll, registers, origin);
    }
};

/// How a parameter reaches the source.
enum class Passing : std::uint8_t { macro, constant, none };

/// A checked job, plain enough to send to every rank.
struct Job {
    std::string path;    ///< As the user gave it.
    std::string folder;  ///< Absolute.
    std::string text;
    /// Sources, headers and data by normalised path, relative to `folder` unless absolute. See bundle_files.
    std::map<std::string, std::string> files;
    /// Raw data files that a caller holds in memory. `serialize` leaves them out, so that they can be mapped.
    SharedFiles arrays;

    Code kernel;
    /// With one, `kernel` has a single stage and a source of no files, in application_language().
    std::optional<Application> application;
    /// With these, the kernel's sources have no files: tutti writes them for each problem and configuration.
    std::optional<compute::Computation> compute;
    std::vector<std::string> include_paths;
    std::vector<std::string> needs;  ///< Device attributes that must be true, such as float64.
    Restructuring restructure;
    bool kernel_tuner_macros = false;  ///< The source also gets the macros that Kernel Tuner defines.

    std::vector<Parameter> constants;           ///< Each combination of their values is one problem.
    std::vector<std::string> listed_constants;  ///< Those written as lists.
    /// Those computed from one that varies. Each has a single value in `constants`, which only holds its
    /// place.
    std::vector<std::pair<std::string, Expression>> derived_constants;
    std::vector<Parameter> parameters;
    std::vector<Passing> passing;  ///< One for each parameter.
    std::vector<Expression> restrictions;
    NamedValues baseline;  ///< Empty, or a value for every parameter.
    Origin baseline_origin;
    bool is_baseline_pinned_out = false;  ///< --set leaves it out of the space, so it serves only to verify.

    std::vector<Argument> arguments;
    Verification verify;
    MeasureSettings measure;
    SearchSettings search;
    std::vector<std::pair<std::string, Expression>> metrics;  ///< A metric can use those before it.

    template <class Archive>
    void serialize(Archive& archive) {
        archive(path, folder, text, files, kernel, include_paths, needs, restructure, kernel_tuner_macros,
                constants, listed_constants, derived_constants, is_baseline_pinned_out, parameters, passing,
                restrictions, baseline, baseline_origin, arguments, verify, measure, search, metrics,
                application, compute);
    }
};

/// What its metrics and objectives can name in a measurement.
std::vector<std::string> quantities_of(const Job& job);

/// Whether a clear loser may be stored as an estimate, from a part of its grid.
bool screens_losers(const Job& job);

/// Reads and checks a TOML or T1 job. It opens no other file, so Job::files is empty.
Job load_job(const std::string& path);

}  // namespace tutti::detail
