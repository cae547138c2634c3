#include "cli/submit_checks.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "cli/job_check.h"
#include "cli/offline.h"
#include "cli/parse_words.h"
#include "cli/tune_options.h"
#include "coordinator/resume.h"
#include "core/error.h"
#include "exchange/import.h"
#include "slurm/job_array.h"
#include "slurm/queue.h"
#include "strategies/strategy.h"

namespace tutti::detail {
namespace {

TuneFlags tune_flags_of(const std::vector<std::string>& words) {
    TuneFlags flags;
    parse_words(words, [&](Options& options) { flags.declare(options); });
    flags.check();
    filter_of(flags.devices);
    return flags;
}

std::vector<TuneFlags> flags_of_each_task(const Batch& batch) {
    if (batch.array.empty()) return {tune_flags_of(batch.tune_words)};
    std::vector<TuneFlags> tasks;
    std::set<std::string> outputs;
    for (const std::uint32_t task : parse_array_tasks(batch.array)) {
        std::vector<std::string> words = batch.tune_words;
        for (std::string& word : words) word = for_task(word, std::to_string(task));
        if (const auto own = batch.task_words.find(task); own != batch.task_words.end())
            words.insert(words.end(), own->second.begin(), own->second.end());
        tasks.push_back(tune_flags_of(words));
        if (!outputs.insert(tasks.back().output).second) {
            fail_at(
                {tasks.back().output},
                "every task of the array would write this file; put %a in its name, for the task's number");
        }
    }
    return tasks;
}

void check_search(const SearchSettings& search, std::set<std::string>& priors_read) {
    const std::vector<std::string> known = strategy_names();
    if (std::ranges::find(known, search.strategy) == known.end()) {
        throw InputError(
            fmt::format("unknown strategy '{}'{}", search.strategy, suggest(search.strategy, known)));
    }
    for (const std::string& path : search.priors) {
        if (priors_read.insert(path).second) read_any_results(path);
    }
}

bool waits_for_another_job(const Batch& batch) {
    return std::ranges::any_of(batch.sbatch_options, [](const std::string& option) {
        return option.starts_with("--dep") || option.starts_with("-d");
    });
}

void check_output(const Batch& batch, const std::string& output, const Job& job) {
    std::error_code missing;
    if (!std::filesystem::is_directory(std::filesystem::absolute(output).parent_path(), missing))
        fail_at({output}, "its folder does not exist");
    if (waits_for_another_job(batch) && has_writer(output)) return;
    open_results(output, plan_for(job), batch.overwrite);
}

/// Modules, set-up lines and containers can bring headers that this shell does not see.
bool may_compile_in_the_job(const Batch& batch, const std::string& message) {
    if (batch.modules.empty() && batch.setup.empty() && batch.launcher.empty()) return false;
    const auto says = [&](const char* text) { return message.find(text) != std::string::npos; };
    return says("No such file") || says("file not found") || says("open source file");
}

/// With no backend named, the nodes may take any of the job's, so one that compiles is enough.
void check_kernel(const Batch& batch, const Job& job, const std::string& backend_name) {
    std::string failure;
    for (const Backend backend : chosen_backends(job, backend_name)) {
        const CheckResult result = check_job(job, backend);
        if (result.verdict == CheckResult::Verdict::fails && failure.empty()) failure = result.message;
        if (result.verdict != CheckResult::Verdict::compiles) continue;
        if (!failure.empty()) warn(failure);
        return;
    }
    if (failure.empty()) return;
    if (may_compile_in_the_job(batch, failure)) return warn(failure);
    throw InputError(failure + "\nIf it compiles on the nodes, submit it with --no-check");
}

}  // namespace

std::string output_among(const std::vector<std::string>& tune_words) {
    for (std::size_t k = 1; k < tune_words.size(); ++k) {
        const std::string& word = tune_words[k];
        if (tune_words[k - 1] == "-o" || tune_words[k - 1] == "--output") return word;
        for (const std::string_view flag : {"--output=", "-o"}) {
            if (word.starts_with(flag) && word != flag) return word.substr(flag.size());
        }
    }
    return "";
}

SubmittedJobs check_tasks(const Batch& batch) {
    SubmittedJobs submitted;
    const std::filesystem::path log_folder = std::filesystem::path(batch.log).parent_path();
    std::error_code missing;
    if (!log_folder.empty() && log_folder.string().find('%') == std::string::npos &&
        !std::filesystem::is_directory(log_folder, missing))
        fail_at({batch.log}, "the log's folder does not exist, and Slurm would fail without a word");
    std::set<std::string> job_files;
    std::set<std::pair<std::string, std::vector<std::string>>> problems;
    std::set<std::string> priors_read;
    std::vector<std::string> outputs;
    for (const TuneFlags& flags : flags_of_each_task(batch)) {
        Job job = flags.prepared_job();
        check_search(job.search, priors_read);
        check_output(batch, flags.output, job);
        // Each check compiles, so a large array gets only its first problems checked.
        constexpr std::size_t most_problems_checked = 16;
        const bool is_new_problem =
            problems.emplace(flags.job, flags.constants).second && problems.size() <= most_problems_checked;
        if (job_files.insert(flags.job).second || is_new_problem) submitted.jobs.push_back(std::move(job));
        outputs.push_back(flags.output);
        submitted.backend = flags.devices.backend;
    }
    if (waits_for_another_job(batch)) return submitted;
    const std::vector<QueuedJob> rivals = queued_jobs_writing_any(outputs);
    if (!rivals.empty()) {
        warn(fmt::format("{}, and writes the same results; if the two overlap, the later one fails",
                         describe(rivals.front())));
    }
    return submitted;
}

void check_kernels(const Batch& batch, const SubmittedJobs& submitted) {
    std::set<std::string> backends;
    for (const NodeGroup& group : batch.groups)
        backends.insert(group.backend.empty() ? submitted.backend : group.backend);
    for (const Job& job : submitted.jobs) {
        for (const std::string& backend : backends) check_kernel(batch, job, backend);
    }
}

}  // namespace tutti::detail
