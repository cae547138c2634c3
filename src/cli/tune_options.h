#pragma once

#include "cli/device_options.h"
#include "coordinator/plan.h"

namespace tutti::detail {

/// The command line of `tune`.
struct TuneFlags {
    std::string job;
    std::string output = "results.h5";
    bool overwrite = false;
    bool quiet = false;
    Devices devices;

    std::string strategy;
    std::vector<std::string> strategy_options;
    std::vector<std::string> strategy_command;
    std::optional<std::uint64_t> seed;
    std::optional<std::uint64_t> max_evaluations;
    std::optional<double> fraction;
    std::optional<double> time_limit;
    std::optional<std::uint64_t> stagnation;
    std::optional<bool> converge;
    std::vector<std::string> objectives;
    bool maximize = false;
    std::vector<std::string> priors;
    std::vector<std::string> retry;
    std::optional<bool> sanitize;
    bool no_verify = false;

    std::vector<std::string> constants;
    std::optional<std::uint64_t> samples;
    std::string cache;
    std::string profile;

    std::string replay;
    std::optional<std::uint64_t> workers;
    std::optional<double> replay_speed;
    std::vector<std::string> metrics;

    void declare(Options& options);
    /// Refuses values out of range, and flags that do not go together.
    void check() const;
    /// The job file, with all flags applied.
    Job prepared_job() const;
    /// Lets the flags, but for --set, override the job.
    void apply_to(Job& target) const;
};

}  // namespace tutti::detail
