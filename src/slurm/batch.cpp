#include "slurm/batch.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>

#include "core/error.h"
#include "slurm/job_array.h"

namespace tutti::detail {
namespace {

constexpr std::string_view restart_check = R"(
restarts=${SLURM_RESTART_COUNT:-0}
if ((restarts > max_restarts)); then
    echo "tutti: not done after $max_restarts restarts; submit again to go on" >&2
    exit 75
fi
)";

constexpr std::string_view note_ending = R"sh(
# Rank 0 notes its exit code here. srun's own is 1 if any compiler ran out of memory, and 137 if it killed a rank.
TUTTI_EXIT_FILE=$(mktemp "$PWD/.tutti-exit.XXXXXX" || mktemp) || exit
export TUTTI_EXIT_FILE
trap 'rm -f "$TUTTI_EXIT_FILE"' EXIT
trap true TERM
)sh";

constexpr std::string_view watch_launcher = R"sh( &
# Slurm 22.05's srun can hang once a heterogeneous PMIx step is over.
launcher=$!
(until grep -q ended "$TUTTI_EXIT_FILE"; do sleep 1; done; sleep 10; kill -KILL "$launcher") &>/dev/null &
watchdog=$!
trap 'kill "$watchdog" 2>/dev/null; rm -f "$TUTTI_EXIT_FILE"' EXIT
wait "$launcher" || wait "$launcher" # SIGTERM cuts the first one short
)sh";

/// {0} is what else sbatch needs to start the same work again.
constexpr const char* restart_if_stopped = R"sh(status=$?
if read -r noted _ <"$TUTTI_EXIT_FILE"; then status=$noted; fi

# Where Slurm will not requeue this job, a new one follows it.
follow() {{ SLURM_RESTART_COUNT=$((restarts + 1)) sbatch --export=ALL --dependency="afterany:$job"{0} "$0"; }}

# 75 means resumable; above 128, a rank was killed. A job that was cancelled stays so.
if ((status == 75 || status > 128)); then
    if ((restarts >= max_restarts)); then
        echo "tutti: not done after $max_restarts restarts; submit again to go on" >&2
    elif [[ $(squeue --noheader --jobs="$job" --format=%T) == RUNNING* ]]; then
        {1}follow
    elif [[ $(squeue --noheader --jobs="$job" --states=all --Format=Requeue:2,PreemptTime) == "0 "[0-9]* ]]; then
        follow
    fi
fi
exit "$status"
)sh";

bool needs_no_quotes(const std::string& word) {
    const auto is_plain = [](char letter) {
        return std::isalnum(static_cast<unsigned char>(letter)) != 0 ||
               std::string_view("_-+=%@:,./").find(letter) != std::string_view::npos;
    };
    return !word.empty() && std::ranges::all_of(word, is_plain);
}

std::string shell_word(const std::string& word) {
    if (needs_no_quotes(word)) return word;
    std::string quoted = "'";
    for (const char letter : word) quoted += letter == '\'' ? "'\\''" : std::string(1, letter);
    return quoted + "'";
}

/// sbatch reads these lines with rules of its own, and nothing can quote a line end.
std::string directive(const std::string& option) {
    if (option.find_first_of("\r\n") != std::string::npos) {
        throw InputError(fmt::format("the Slurm option {} holds a line end",
                                     option.substr(0, option.find_first_of("=\r\n"))));
    }
    if (needs_no_quotes(option)) return "#SBATCH " + option + "\n";
    std::string quoted;
    for (const char letter : option) {
        if (letter == '"' || letter == '\\') quoted += '\\';
        quoted += letter;
    }
    return "#SBATCH \"" + quoted + "\"\n";
}

std::string directive_if_set(std::string_view flag, const std::string& value) {
    return value.empty() ? "" : directive(fmt::format("{}={}", flag, value));
}

/// Slurm warns up to half a minute earlier than asked, so a short job gets a short notice to leave time for
/// work.
std::uint64_t seconds_of_notice(const std::string& time) {
    const std::uint64_t limit = time.empty() ? 0 : parse_time_limit(time);
    return limit == 0 ? 60 : std::clamp<std::uint64_t>(limit / 4, 15, 60);
}

std::uint64_t ranks_per_node(const NodeGroup& group) { return std::max<std::uint64_t>(group.gpus, 1); }

std::string group_directives(const Batch& batch, const NodeGroup& group) {
    std::string text =
        directive_if_set("--partition", group.partition) + directive_if_set("--constraint", group.constraint);
    text +=
        fmt::format("#SBATCH --nodes={}\n#SBATCH --ntasks-per-node={}\n", group.nodes, ranks_per_node(group));
    if (group.gpus > 0) {
        text += directive(
            fmt::format("--gres=gpu:{}{}{}", group.gpu_type, group.gpu_type.empty() ? "" : ":", group.gpus));
    }
    if (group.cpus > 0) text += fmt::format("#SBATCH --cpus-per-task={}\n", group.cpus);
    text += directive_if_set("--mem", group.memory);
    for (const std::string& option : batch.sbatch_options) text += directive(option);
    return text;
}

std::string all_directives(const Batch& batch) {
    const std::string usual_log = batch.array.empty() ? "tutti-%j.out" : "tutti-%A_%a.out";
    std::string text = directive("--job-name=" + (batch.name.empty() ? "tutti" : batch.name)) +
                       directive_if_set("--account", batch.account) + directive_if_set("--time", batch.time) +
                       directive_if_set("--array", batch.array) +
                       directive("--output=" + (batch.log.empty() ? usual_log : batch.log));
    // It only informs `status`, so a name that no directive can hold goes without.
    if (batch.comment.find_first_of("\r\n") == std::string::npos)
        text += directive_if_set("--comment", batch.comment);
    text += fmt::format("#SBATCH --open-mode=append\n#SBATCH --{}requeue\n#SBATCH --signal=USR1@{}\n",
                        batch.may_requeue ? "" : "no-", seconds_of_notice(batch.time));
    for (const NodeGroup& group : batch.groups) {
        if (&group != batch.groups.data()) text += "#SBATCH hetjob\n";
        text += group_directives(batch, group);
    }
    return text;
}

bool only_compiles(const Batch& batch, const NodeGroup& group) {
    const bool others_have_gpus =
        std::ranges::any_of(batch.groups, [](const NodeGroup& other) { return other.gpus > 0; });
    return group.compile_only.value_or(group.gpus == 0 && others_have_gpus);
}

std::string group_launch(const Batch& batch, const NodeGroup& group) {
    std::string text = fmt::format("--ntasks={}", group.nodes * ranks_per_node(group));
    // Some versions of srun do not inherit this from the job.
    if (group.cpus > 0) text += fmt::format(" --cpus-per-task={}", group.cpus);
    for (const std::string& option : batch.srun_options) text += " " + shell_word(option);
    text += " \"${tune[@]}\"";
    if (!group.backend.empty()) text += " " + shell_word("--backend=" + group.backend);
    if (!group.platform.empty()) text += " " + shell_word("--platform=" + group.platform);
    if (!group.device.empty()) text += " " + shell_word("--device=" + group.device);
    return only_compiles(batch, group) ? text + " --compile-only" : text;
}

std::string tune_word(const Batch& batch, const std::string& word) {
    const std::size_t mark = batch.array.empty() ? std::string::npos : word.find(task_mark);
    if (mark == std::string::npos) return shell_word(word);
    const std::string before = word.substr(0, mark);
    const std::string after = word.substr(mark + task_mark.size());
    return (before.empty() ? "" : shell_word(before)) + "\"$SLURM_ARRAY_TASK_ID\"" +
           (after.empty() ? "" : tune_word(batch, after));
}

std::string tune_lines(const Batch& batch) {
    std::string text = "tune=(";
    for (const std::string& word : batch.launcher) text += shell_word(word) + " ";
    text += shell_word(batch.program) + " tune";
    for (const std::string& word : batch.tune_words) text += " " + tune_word(batch, word);
    text += ")\n";
    for (const auto& [task, words] : batch.task_words) {
        text += fmt::format("if ((SLURM_ARRAY_TASK_ID == {})); then tune+=(", task);
        for (const std::string& word : words) text += (&word == words.data() ? "" : " ") + shell_word(word);
        text += "); fi\n";
    }
    if (batch.overwrite) text += "if ((restarts == 0)); then tune+=(--overwrite); fi\n";
    return text;
}

std::string launch_lines(const Batch& batch) {
    std::string text = "srun --kill-on-bad-exit=1 ";
    if (!batch.mpi.empty()) text += shell_word("--mpi=" + batch.mpi) + " ";
    for (const NodeGroup& group : batch.groups) {
        if (&group != batch.groups.data()) text += " \\\n    : --kill-on-bad-exit=1 ";
        text += group_launch(batch, group);
    }
    return text + std::string(batch.groups.size() > 1 ? watch_launcher : "\n");
}

std::string setup_lines(const Batch& batch) {
    std::string text;
    for (const std::string& name : batch.modules) text += "module load " + shell_word(name) + " || exit\n";
    const std::string go_to_folder = "cd " + shell_word(batch.folder) + " || exit\n";
    text += go_to_folder;
    for (const std::string& line : batch.setup) {
        text += fmt::format("eval {} || {{ echo {} >&2; exit 1; }}\n", shell_word(line),
                            shell_word("tutti: this set-up line failed: " + line));
    }
    return batch.setup.empty() ? text : text + go_to_folder;
}

}  // namespace

std::uint64_t count_ranks(const Batch& batch) {
    std::uint64_t ranks = 0;
    for (const NodeGroup& group : batch.groups) ranks += group.nodes * ranks_per_node(group);
    return ranks;
}

void check_passed_options(std::string_view flag, const std::vector<std::string>& options) {
    for (const std::string& option : options) {
        if (option.starts_with('-') && option.find(' ') >= option.find('=')) continue;
        throw InputError(fmt::format("{0} takes one option, as in {0}=--mem=8G, not '{1}'", flag, option));
    }
}

std::string batch_script(const Batch& batch) {
    check_passed_options("--sbatch", batch.sbatch_options);
    check_passed_options("--srun", batch.srun_options);
    if (std::ranges::all_of(batch.groups,
                            [&](const NodeGroup& group) { return only_compiles(batch, group); })) {
        throw InputError("every group only compiles, so none would run the kernel");
    }
    const bool is_array = !batch.array.empty();
    if (is_array && batch.groups.size() > 1)
        throw InputError("Slurm has no arrays of heterogeneous jobs; give at most one --group");

    // `module` is a shell function, which a login shell defines.
    std::string text = batch.modules.empty() && batch.setup.empty() ? "#!/bin/bash\n" : "#!/bin/bash -l\n";
    text += all_directives(batch) + "\n" + setup_lines(batch) + "\n";
    // The number of one task is also that of the whole array.
    text += is_array ? "job=${SLURM_ARRAY_JOB_ID}_$SLURM_ARRAY_TASK_ID\n" : "job=$SLURM_JOB_ID\n";
    text += fmt::format("max_restarts={}{}\n", std::min<std::uint64_t>(batch.max_restarts, 1'000'000),
                        restart_check);
    text += tune_lines(batch) + std::string(note_ending) + launch_lines(batch);
    return text + fmt::format(restart_if_stopped, is_array ? " --array=\"$SLURM_ARRAY_TASK_ID\"" : "",
                              batch.may_requeue ? "scontrol requeue \"$job\" || " : "");
}

std::uint64_t parse_time_limit(const std::string& text) {
    if (text == "UNLIMITED" || text == "INFINITE" || text == "unlimited" || text == "infinite") return 0;
    std::vector<std::uint32_t> fields;
    std::string separators;
    const char* end = text.data() + text.size();
    for (const char* next = text.data();; separators += *next++) {
        const auto parsed = std::from_chars(next, end, fields.emplace_back());
        if (parsed.ec != std::errc()) separators = "?";
        next = parsed.ptr;
        if (next == end || separators == "?") break;
    }
    constexpr std::array<std::pair<std::string_view, std::size_t>, 6> first_units{
        {{"", 2}, {":", 2}, {"::", 1}, {"-", 0}, {"-:", 0}, {"-::", 0}}};
    constexpr std::array<std::uint64_t, 4> unit_seconds{86400, 3600, 60, 1};
    for (const auto& [form, first_unit] : first_units) {
        if (form != separators) continue;
        std::uint64_t seconds = 0;
        for (std::size_t k = 0; k < fields.size(); ++k)
            seconds += fields[k] * unit_seconds.at(first_unit + k);
        return seconds;
    }
    throw InputError(
        fmt::format("--time takes MINUTES, HOURS:MINUTES:SECONDS or DAYS-HOURS, not '{}'", text));
}

}  // namespace tutti::detail
