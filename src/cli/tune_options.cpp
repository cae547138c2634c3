#include "cli/tune_options.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "job/assignments.h"
#include "job/load.h"
#include "job/needs_profiles.h"
#include "job/retry_status.h"
#include "program/prepare.h"

namespace tutti::detail {
namespace {

constexpr std::uint64_t most_tune_workers = 65536;
constexpr std::uint64_t most_tune_samples = 1000000;

void refuse_tune_if(bool is_wrong, const std::string& cause) {
    if (is_wrong) throw InputError(cause);
}

void refuse_to_tune_into_input(const TuneFlags& options) {
    for (const std::string& input : {options.job, options.replay}) {
        std::error_code missing;
        if (std::filesystem::equivalent(input, options.output, missing)) {
            throw InputError(
                fmt::format("{} is both the input and the output; choose another with -o", input));
        }
    }
}

void set_tune_objectives(Job& job, const std::vector<std::string>& names, bool maximize) {
    std::vector<std::string> known = quantities_of(job);
    for (const auto& [name, formula] : job.metrics) known.push_back(name);
    if (!names.empty()) job.search.objectives.clear();
    for (const std::string& name : names) {
        refuse_tune_if(std::ranges::count(known, name) == 0,
                       fmt::format("--objective: there is no metric '{}'{}", name, suggest(name, known)));
        job.search.objectives.push_back({name});
        job.measure.energy |= name == "energy_j" || name == "power_w";
        job.measure.error |= name == "error";
    }
    job.search.objectives.front().maximize |= maximize;
}

}  // namespace

void TuneFlags::declare(Options& options) {
    options.add("job", &job, "The job file, TOML or T1");
    options.add("-o,--output", &output, "The results file, resumed if it exists; default: results.h5");
    options.add("--overwrite", &overwrite, "Start afresh instead of resuming");
    options.add("--quiet", &quiet, "Show no progress");
    options.add("--strategy", &strategy, "auto, brute_force, random_sample, genetic_algorithm, ...");
    options.add("--strategy-option", &strategy_options, "NAME=VALUE for the strategy; may be repeated");
    options.add("--strategy-command", &strategy_command,
                "A word of an external strategy's command; may be repeated");
    options.add("--seed", &seed, "Seed of the strategy");
    options.add("--max-evaluations", &max_evaluations, "Configurations to try in each campaign");
    options.add("--fraction", &fraction, "The part of each campaign's space to try");
    options.add("--time-limit", &time_limit, "Seconds of search for the whole job, earlier runs included");
    options.add("--stagnation", &stagnation, "Stop after this many evaluations without a better result");
    options.add("--converge", &converge,
                "Stop once 95% sure that no gain of 1% is left; the job key can ask for more");
    options.add("--objective", &objectives, "The metric to minimise; more than one gives a Pareto front");
    options.add("--maximize", &maximize, "Maximise the first objective");
    options.add("--prior", &priors, "Results of another GPU, size or version to learn from; may be repeated");
    options.add("--retry", &retry, "Measure stored failures with this status again; may be repeated");
    options.add("--sanitize", &sanitize, "Crown only a winner that passes the memory and race checkers");
    options.add("--no-verify", &no_verify, "Check no output, and mark the results as not verified");
    options.add("--set", &constants, "NAME=VALUE or NAME=A,B for a constant or parameter; may be repeated");
    options.add("--samples", &samples, "Time this many launches of each configuration; 0 adapts");
    options.add("--cache", &cache, "warm or cold: the state of the device's cache at each timed launch");
    options.add("--profile", &profile, "off, quick, finalists or all: who gets hardware counters");
    add_device_options(options, devices);
    options.add("--replay", &replay, "Tune recorded results instead of a job");
    options.add("--metric", &metrics, "In a replay, NAME=EXPRESSION adds a metric; may be repeated");
    options.add("--workers", &workers, "In a simulated replay, the trials in flight; default: 1");
    options.add("--replay-speed", &replay_speed, "Really sleep the recorded durations, divided by this");
}

void TuneFlags::check() const {
    refuse_tune_if(job.empty() == replay.empty(), "tune takes a job file or --replay TABLE; see --help");
    refuse_tune_if(output.empty(), "--output takes a file name");
    refuse_tune_if(max_evaluations == 0U, "--max-evaluations must be at least 1");
    refuse_tune_if(stagnation == 0U, "--stagnation must be at least 1");
    refuse_tune_if(fraction && (*fraction <= 0 || *fraction > 1), "--fraction must be above 0 and at most 1");
    refuse_tune_if(time_limit && *time_limit <= 0, "--time-limit must be above 0");
    refuse_tune_if(samples > most_tune_samples,
                   fmt::format("--samples must be at most {}", most_tune_samples));
    refuse_tune_if(!cache.empty() && cache != "warm" && cache != "cold",
                   "--cache takes warm or cold, not '" + cache + "'");
    refuse_tune_if(!profile.empty() && std::ranges::count(profiling_names(), profile) == 0,
                   fmt::format("--profile takes {}, not '{}'", in_words(profiling_names(), "or"), profile));
    refuse_tune_if(replay.empty() && !metrics.empty(), "--metric needs --replay; a job has [metrics]");
    refuse_tune_if(workers == 0U || workers > most_tune_workers,
                   fmt::format("--workers must be from 1 to {}", most_tune_workers));
    refuse_tune_if(replay_speed && *replay_speed <= 0, "--replay-speed must be above 0");
    refuse_tune_if(replay.empty() && (workers || replay_speed), "--workers and --replay-speed need --replay");
    refuse_tune_if(workers && replay_speed,
                   "--workers is for a simulated clock, and --replay-speed for a real one");

    const bool chooses_devices = !devices.backend.empty() || !devices.platform.empty() ||
                                 !devices.device.empty() || devices.compile_only;
    refuse_tune_if(
        !replay.empty() && (chooses_devices || !constants.empty() || samples || !cache.empty() ||
                            !profile.empty() || !retry.empty() || sanitize == true || no_verify),
        "a replay measures nothing, so it takes no --backend, --platform, --device, --compile-only, "
        "--set, --samples, --cache, --profile, --retry, --sanitize or --no-verify");
    refuse_to_tune_into_input(*this);
}

Job TuneFlags::prepared_job() const {
    const NamedValues assignments = parse_assignments(constants);
    Job prepared = prepare_job(job, assignments, no_verify);
    require_parameters(prepared);
    pin_parameters(prepared, assignments);
    apply_to(prepared);
    return prepared;
}

void TuneFlags::apply_to(Job& target) const {
    SearchSettings& search = target.search;
    if (!strategy.empty() && strategy != search.strategy) {
        // The job's options are those of its own strategy.
        search.strategy = strategy;
        search.options.clear();
        if (converge != true) search.converge.reset();
        search.origin = {};
    }
    if (!strategy_command.empty()) {
        refuse_tune_if(search.strategy != "external", "--strategy-command needs --strategy external");
        search.command = strategy_command;
        search.origin = {};
    }
    for (const std::string& word : strategy_options) {
        refuse_tune_if(word.find('=') == std::string::npos || word.starts_with('='),
                       "--strategy-option takes NAME=VALUE, not '" + word + "'");
        const auto [name, value] = parse_assignments({word}).front();
        set_value(search.options, name, value);
        search.origin = {};
    }
    search.seed = seed.value_or(search.seed);
    if (max_evaluations || fraction) {
        search.max_evaluations = max_evaluations;
        search.fraction = fraction;
    }
    if (time_limit) search.time_limit = time_limit;
    if (stagnation) search.stagnation = stagnation;
    if (converge == false) search.converge.reset();
    if (converge == true && !search.converge) search.converge = SearchSettings::usual_sureness;
    search.priors.insert(search.priors.end(), priors.begin(), priors.end());
    if (!retry.empty()) search.retry.clear();
    for (const std::string& status : retry) search.retry.push_back(status_to_retry(status, {"--retry"}));
    target.verify.sanitize = sanitize.value_or(target.verify.sanitize);
    set_tune_objectives(target, objectives, maximize);
    target.measure.samples = samples.value_or(target.measure.samples);
    if (!cache.empty()) target.measure.cold_cache = cache == "cold";
    if (!profile.empty()) {
        const std::vector<std::string>& names = profiling_names();
        target.measure.profile = static_cast<Profiling>(std::ranges::find(names, profile) - names.begin());
    }
    if (!replay.empty() || !needs_profiles(target)) return;
    refuse_tune_if(!profile.empty() && target.measure.profile != Profiling::all,
                   "--profile must be all, since a metric or objective names a part of the profile");
    target.measure.profile = Profiling::all;
}

}  // namespace tutti::detail
