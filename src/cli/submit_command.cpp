#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <iomanip>
#include <memory>
#include <sstream>

#include "backends/traits.h"
#include "cli/command.h"
#include "cli/submit_checks.h"
#include "cli/tune_options.h"
#include "cluster/mpi_library.h"
#include "core/error.h"
#include "core/files.h"
#include "core/own_program.h"
#include "slurm/batch.h"
#include "slurm/defaults.h"
#include "slurm/job_array.h"
#include "slurm/queue.h"
#include "slurm/sbatch.h"

namespace tutti::detail {
namespace {

/// Options of `tune` that `submit` takes under the same name.
struct SubmitTuneOptions {
    std::string output;
    std::string strategy;
    std::string backend;
    std::string seed;  ///< These stay text, since they may hold %a.
    std::string max_evaluations;
    std::string time_limit;
    std::vector<std::string> assignments;
    std::vector<std::string> others;

    std::vector<std::string> words() const {
        std::vector<std::string> all;
        const auto add = [&](const char* flag, const std::string& value) {
            if (!value.empty()) all.push_back(fmt::format("{}={}", flag, value));
        };
        add("--output", output);
        add("--strategy", strategy);
        add("--seed", seed);
        add("--max-evaluations", max_evaluations);
        add("--time-limit", time_limit);
        for (const std::string& assignment : assignments) add("--set", assignment);
        all.insert(all.end(), others.begin(), others.end());
        return all;
    }
};

struct SubmitRequest {
    std::string job;
    Batch given;  ///< What the flags say, to be laid over the defaults.
    SubmitTuneOptions tune;
    std::optional<std::uint64_t> nodes;
    std::optional<std::uint64_t> cpus;
    std::optional<std::uint64_t> max_restarts;
    std::string gpus;
    std::string memory;
    std::string partition;
    std::string launcher;
    std::vector<std::string> groups;
    std::vector<std::string> each;
    bool no_requeue = false;
    bool no_defaults = false;
    bool no_check = false;
    bool dry_run = false;
};

/// The plain flags describe the only group, or give the defaults of each --group.
std::vector<NodeGroup> submit_groups(const SubmitRequest& request, NodeGroup defaults, bool is_for_host) {
    if (is_for_host) set_group_key(defaults, "gpus", "0");
    if (request.nodes) set_group_key(defaults, "nodes", std::to_string(*request.nodes));
    if (request.cpus) set_group_key(defaults, "cpus", std::to_string(*request.cpus));
    if (!request.gpus.empty()) set_group_key(defaults, "gpus", request.gpus);
    if (!request.memory.empty()) set_group_key(defaults, "mem", request.memory);
    if (!request.partition.empty()) set_group_key(defaults, "partition", request.partition);
    if (!request.tune.backend.empty()) set_group_key(defaults, "backend", request.tune.backend);
    if (request.groups.empty()) return {defaults};
    std::vector<NodeGroup> groups;
    groups.reserve(request.groups.size());
    for (const std::string& text : request.groups) groups.push_back(parse_group(text, defaults));
    return groups;
}

void apply_submit_flags(const SubmitRequest& request, Batch& batch) {
    const Batch& given = request.given;
    for (const auto text : {&Batch::program, &Batch::name, &Batch::log, &Batch::account, &Batch::time,
                            &Batch::mpi, &Batch::array}) {
        if (!(given.*text).empty()) batch.*text = given.*text;
    }
    for (const auto list : {&Batch::modules, &Batch::setup, &Batch::sbatch_options, &Batch::srun_options})
        (batch.*list).insert((batch.*list).end(), (given.*list).begin(), (given.*list).end());
    if (!request.launcher.empty()) batch.launcher.clear();
    std::istringstream words(request.launcher);
    for (std::string word; !(words >> std::ws).eof(); batch.launcher.push_back(word)) {
        if (!(words >> std::quoted(word))) throw InputError("--launcher has a quote that is not closed");
    }
    if (request.max_restarts) batch.max_restarts = *request.max_restarts;
    if (request.no_requeue) batch.may_requeue = false;

    batch.tune_words = request.tune.words();
    batch.tune_words.insert(batch.tune_words.begin(), request.job);
    batch.overwrite = std::erase(batch.tune_words, "--overwrite") > 0 || given.overwrite;
}

/// An array that goes straight to sbatch is an array all the same.
void adopt_passed_array(Batch& batch) {
    std::erase_if(batch.sbatch_options, [&](const std::string& option) {
        for (const std::string_view flag : {"--array=", "-a"}) {
            if (!option.starts_with(flag)) continue;
            if (!batch.array.empty()) throw InputError("--array is given twice");
            batch.array = option.substr(flag.size());
            return true;
        }
        return false;
    });
}

void give_each_task_a_value(const std::string& assignment, Batch& batch) {
    const std::size_t equals = assignment.find('=');
    std::vector<std::string> values;
    std::istringstream list(assignment.substr(equals + 1) + ",");
    for (std::string value; std::getline(list, value, ',');) values.push_back(value);
    if (equals == std::string::npos || std::ranges::count(values, "") > 0)
        throw InputError(fmt::format("--each takes NAME=VALUE,VALUE,..., not '{}'", assignment));
    if (batch.array.empty()) batch.array = fmt::format("0-{}", values.size() - 1);
    const std::vector<std::uint32_t> tasks = parse_array_tasks(batch.array);
    const std::string name = assignment.substr(0, equals);
    if (tasks.size() != values.size()) {
        throw InputError(fmt::format("the array has {} tasks, but --each lists {} for '{}'", tasks.size(),
                                     values.size(), name));
    }
    for (std::size_t k = 0; k < tasks.size(); ++k)
        batch.task_words[tasks[k]].push_back(fmt::format("--set={}={}", name, values[k]));
}

bool needs_no_gpu(const Job& job) {
    if (job.application) return job.application->backend == cpu_backend();
    return backend_of(job.kernel.sources.front().language) == cpu_backend();
}

Batch checked_batch(const SubmitRequest& request) {
    Batch batch;
    NodeGroup group;
    if (!request.no_defaults) read_submit_defaults(batch, group);
    apply_submit_flags(request, batch);
    adopt_passed_array(batch);
    for (const std::string& assignment : request.each) give_each_task_a_value(assignment, batch);
    if (!batch.array.empty() && output_among(batch.tune_words).empty())
        batch.tune_words.emplace_back("--output=results-%a.h5");
    const std::string output = output_among(batch.tune_words);
    batch.comment = queue_comment(output.empty() ? TuneFlags().output : output);
    batch.folder = std::filesystem::current_path();

    const SubmittedJobs submitted = check_tasks(batch);
    const bool is_for_host = submitted.backend.empty() ? needs_no_gpu(submitted.jobs.front())
                                                       : submitted.backend == name_of(cpu_backend());
    batch.groups = submit_groups(request, group, is_for_host);
    // Nothing is known of the MPI in another program.
    if (batch.program.empty()) {
        batch.program = std::filesystem::canonical(tutti_program());
        if (batch.mpi.empty() && count_ranks(batch) > 1) {
            const MpiLibrary library = mpi_library();
            batch.mpi = choose_mpi_type(library.name, library.slurm_types);
        }
    }
    if (!request.no_check) check_kernels(batch, submitted);
    return batch;
}

int run_submit(const SubmitRequest& request) {
    const Batch batch = checked_batch(request);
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
    Batch& batch = request.given;
    options.add("-N,--nodes", &request.nodes, "Nodes (default 1)");
    options.add("--gpus,--gpus-per-node", &request.gpus,
                "GPUs of each node, as N or TYPE:N; one rank each (default 1; 0 for host code)");
    options.add("-c,--cpus,--cpus-per-task", &request.cpus, "Cores of each rank, which compile");
    options.add("--mem", &request.memory, "Memory of each node, such as 64G");
    options.add("-p,--partition", &request.partition, "Slurm partition");
    options.add(
        "--group", &request.groups,
        "One part of a heterogeneous job, as KEY=VALUE,... with the keys nodes, gpus, cpus, mem, partition, "
        "constraint, backend, platform, device, compile_only");
    options.add("-A,--account", &batch.account, "Slurm account");
    options.add("-t,--time", &batch.time, "Slurm's time limit for each start, such as 90 or 1:30:00");
    options.add("-J,--job-name", &batch.name, "Name in the queue (default tutti)");
    options.add("--log", &batch.log, "File for the job's output (default tutti-%j.out)");
    options.add("--array", &batch.array,
                "Submit a job array, such as 0-7; %a in the job's name and in tune's options is the task");
    options.add("--each", &request.each,
                "NAME=VALUE,VALUE,...: an array with one task for each value; may be repeated");
    options.add("--module", &batch.modules, "An environment module to load; may be repeated");
    options.add("--setup", &batch.setup, "A line of shell code to run before srun; may be repeated");
    options.add("--launcher", &request.launcher,
                "Words before tutti on each rank, as 'apptainer exec --nv a.sif'");
    options.add("--program", &batch.program, "The tutti that the ranks run (default: this one)");
    options.add("--mpi", &batch.mpi, "srun's MPI type (default: the site's, if it suits tutti's MPI)");
    options.add("--sbatch", &batch.sbatch_options,
                "Another sbatch option, as --sbatch=--qos=long; may be repeated");
    options.add("--srun", &batch.srun_options, "Another srun option; may be repeated");
    options.add("--max-restarts", &request.max_restarts, "How often the job may restart (default 10)");
    options.add("--no-requeue", &request.no_requeue, "Restart as a new job that depends on the last");
    options.add("--no-defaults", &request.no_defaults, "Read neither the site's nor your submit.toml");
}

Command::Action declare_submit(Options& options) {
    const auto request = std::make_shared<SubmitRequest>();
    SubmitTuneOptions& tune = request->tune;
    options.require("job", &request->job, "The job file");
    options.add("tune_options", &tune.others, "After --, more options for `tutti tune`");
    options.add("--dry-run", &request->dry_run, "Print the batch script and submit nothing");
    options.add("--no-check", &request->no_check, "Do not compile the kernel here first");
    declare_submit_resources(options, *request);
    options.add("-o,--output", &tune.output, "The results file");
    options.add("--overwrite", &request->given.overwrite,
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
    "  tutti submit job.toml --each n=1024,4096,16384 -o blur-%a.h5\n"
    "  tutti submit job.toml --module cuda --sbatch=--qos=long --dry-run -- --prior old.h5",
    declare_submit};

}  // namespace
}  // namespace tutti::detail
