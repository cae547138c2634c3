#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <memory>

#include "cli/command.h"
#include "cli/parse_words.h"
#include "cli/tune_options.h"
#include "core/error.h"
#include "core/own_program.h"
#include "core/process.h"
#include "exchange/import.h"
#include "slurm/batch.h"
#include "slurm/sbatch.h"
#include "strategies/strategy.h"

namespace tutti::detail {
namespace {

/// Options of `tune` that `submit` takes under the same name.
struct SubmitTuneOptions {
    std::string output;
    std::string strategy;
    std::string backend;
    std::optional<std::uint64_t> seed;
    std::optional<std::uint64_t> max_evaluations;
    std::optional<double> time_limit;
    std::vector<std::string> assignments;
    std::vector<std::string> others;

    std::vector<std::string> words() const {
        std::vector<std::string> all;
        const auto add = [&](const char* flag, const std::string& value) {
            if (!value.empty()) all.push_back(fmt::format("{}={}", flag, value));
        };
        add("--output", output);
        add("--strategy", strategy);
        add("--seed", seed ? std::to_string(*seed) : "");
        add("--max-evaluations", max_evaluations ? std::to_string(*max_evaluations) : "");
        add("--time-limit", time_limit ? fmt::format("{}", *time_limit) : "");
        for (const std::string& assignment : assignments) add("--set", assignment);
        all.insert(all.end(), others.begin(), others.end());
        return all;
    }
};

struct SubmitRequest {
    std::string job;
    Batch batch;
    SubmitTuneOptions tune;
    std::optional<std::uint64_t> nodes;
    std::optional<std::uint64_t> cpus;
    std::optional<std::uint64_t> max_restarts;
    std::string gpus;
    std::string partition;
    std::vector<std::string> groups;
    bool dry_run = false;
};

/// The plain flags describe the only group, or give the defaults of each --group.
std::vector<NodeGroup> submit_groups(const SubmitRequest& request) {
    NodeGroup defaults;
    if (request.nodes) set_group_key(defaults, "nodes", std::to_string(*request.nodes));
    if (request.cpus) set_group_key(defaults, "cpus", std::to_string(*request.cpus));
    if (!request.gpus.empty()) set_group_key(defaults, "gpus", request.gpus);
    if (!request.partition.empty()) set_group_key(defaults, "partition", request.partition);
    if (!request.tune.backend.empty()) set_group_key(defaults, "backend", request.tune.backend);
    if (request.groups.empty()) return {defaults};
    std::vector<NodeGroup> groups;
    groups.reserve(request.groups.size());
    for (const std::string& text : request.groups) groups.push_back(parse_group(text, defaults));
    return groups;
}

void check_submit_strategy(const std::string& name) {
    const std::vector<std::string> known = strategy_names();
    if (std::ranges::find(known, name) != known.end()) return;
    throw InputError(fmt::format("unknown strategy '{}'{}", name, suggest(name, known)));
}

/// The job as `tune` will read it. A slip should show now, and not after hours in the queue.
Job job_to_submit(const std::vector<std::string>& tune_words) {
    TuneFlags tune;
    parse_words(tune_words, [&](Options& options) { tune.declare(options); });
    tune.check();
    filter_of(tune.devices);
    Job job = tune.prepared_job();
    check_submit_strategy(job.search.strategy);
    for (const std::string& path : job.search.priors) read_any_results(path);
    std::error_code missing;
    if (!std::filesystem::is_directory(std::filesystem::absolute(tune.output).parent_path(), missing)) {
        fail_at({tune.output}, "its folder does not exist");
    }
    return job;
}

int run_submit(SubmitRequest request) {
    Batch& batch = request.batch;
    batch.tune_words = request.tune.words();
    batch.tune_words.insert(batch.tune_words.begin(), request.job);
    if (std::erase(batch.tune_words, "--overwrite") > 0) batch.overwrite = true;
    const Job job = job_to_submit(batch.tune_words);
    const bool is_for_host = request.tune.backend.empty()
                                 ? backend_of(job.kernel.sources.front().language) == cpu_backend()
                                 : request.tune.backend == name_of(cpu_backend());
    if (request.gpus.empty()) request.gpus = is_for_host ? "0" : "1";
    batch.groups = submit_groups(request);
    batch.program = std::filesystem::canonical(tutti_program());
    batch.folder = std::filesystem::current_path();
    if (request.max_restarts) batch.max_restarts = *request.max_restarts;

    const std::string script = batch_script(batch);
    if (std::ranges::any_of(batch.groups, [](const NodeGroup& group) { return group.cpus == 0; })) {
        warn(
            "Slurm may give each rank one core, and compiling needs many: ask for them with --cpus-per-task");
    }
    if (request.dry_run) {
        fmt::print("{}", script);
        return exit_done;
    }
    const std::string number = submit_script(script);
    fmt::print("Submitted batch job {}\n", number);
    write_file(fmt::format("tutti-{}.sbatch", number), script);
    return exit_done;
}

void declare_submit_resources(Options& options, SubmitRequest& request) {
    Batch& batch = request.batch;
    options.add("-N,--nodes", &request.nodes, "Nodes (default 1)");
    options.add("--gpus,--gpus-per-node", &request.gpus,
                "GPUs of each node, as N or TYPE:N; one rank each (default 1; 0 for host code)");
    options.add("-c,--cpus,--cpus-per-task", &request.cpus, "Cores of each rank, which compile");
    options.add("-p,--partition", &request.partition, "Slurm partition");
    options.add(
        "--group", &request.groups,
        "One part of a heterogeneous job, as KEY=VALUE,... with the keys nodes, gpus, cpus, partition, "
        "constraint, backend, platform, device, compile_only");
    options.add("-A,--account", &batch.account, "Slurm account");
    options.add("-t,--time", &batch.time, "Slurm's time limit for each start, such as 90 or 1:30:00");
    options.add("-J,--job-name", &batch.name, "Name in the queue (default tutti)");
    options.add("--log", &batch.log, "File for the job's output (default tutti-%j.out)");
    options.add("--module", &batch.modules, "An environment module to load; may be repeated");
    options.add("--mpi", &batch.mpi, "srun's MPI type (default pmix)");
    options.add("--sbatch", &batch.sbatch_options,
                "Another sbatch option, as --sbatch=--qos=long; may be repeated");
    options.add("--srun", &batch.srun_options, "Another srun option; may be repeated");
    options.add("--max-restarts", &request.max_restarts, "How often the job may be requeued (default 10)");
}

Command::Action declare_submit(Options& options) {
    const auto request = std::make_shared<SubmitRequest>();
    SubmitTuneOptions& tune = request->tune;
    options.require("job", &request->job, "The job file");
    options.add("tune_options", &tune.others, "After --, more options for `tutti tune`");
    options.add("--dry-run", &request->dry_run, "Print the batch script and submit nothing");
    declare_submit_resources(options, *request);
    options.add("-o,--output", &tune.output, "The results file");
    options.add("--overwrite", &request->batch.overwrite,
                "Drop stored results at the first start; restarts resume");
    options.add("--strategy", &tune.strategy, "As for `tutti tune`");
    options.add("--seed", &tune.seed, "As for `tutti tune`");
    options.add("--max-evaluations", &tune.max_evaluations, "As for `tutti tune`");
    options.add("--time-limit", &tune.time_limit, "As for `tutti tune`: the search's budget in seconds");
    options.add("--backend", &tune.backend, "As for `tutti tune`");
    options.add("--set", &tune.assignments, "As for `tutti tune`");
    return [request] { return run_submit(*request); };
}

const Command submit_command{
    "submit", "Write and submit a Slurm batch script that tunes a job",
    "  tutti submit job.toml -o blur.h5 --nodes 4 --gpus 4 --cpus 16 --partition gpu --time 2:00:00\n"
    "  tutti submit job.toml --group partition=a100,gpus=4,cpus=16 --group partition=cpu,gpus=0,cpus=64\n"
    "  tutti submit job.toml --module cuda --sbatch=--qos=long --dry-run -- --prior old.h5",
    declare_submit};

}  // namespace
}  // namespace tutti::detail
