#include "slurm/batch.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>

#include "core/error.h"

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
# Slurm 22.05's srun can hang once a heterogeneous PMIx step is over, so rank 0 also notes its exit code.
ending=$(mktemp) || exit
noting=(bash -c 'trap true USR1 TERM; "$@"; code=$?; ((SLURM_PROCID)) || echo $code >"$0"; exit $code' "$ending")
)sh";

constexpr std::string_view watch_launcher = R"sh( &
launcher=$!
(until [[ -s $ending ]]; do sleep 1; done; sleep 10; kill -KILL "$launcher") &>/dev/null &
watchdog=$!
trap 'kill "$watchdog" 2>/dev/null; rm -f "$ending"' EXIT
wait "$launcher" || (code=$?; exit "$(grep . "$ending" || echo $code)")
)sh";

constexpr std::string_view requeue_if_stopped = R"(status=$?

# 75 means saved and resumable; above 128, a rank was killed. A job that was cancelled stays so.
if ((status == 75 || status > 128)); then
    if ((restarts >= max_restarts)); then
        echo "tutti: not done after $max_restarts restarts; submit again to go on" >&2
    elif [[ $(squeue --noheader --jobs="$SLURM_JOB_ID" --format=%T) == RUNNING* ]]; then
        scontrol requeue "$SLURM_JOB_ID"
    fi
fi
exit "$status"
)";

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

void check_passed_options(std::string_view flag, const std::vector<std::string>& options) {
    for (const std::string& option : options) {
        if (option.starts_with('-') && option.find(' ') >= option.find('=')) continue;
        throw InputError(fmt::format("{0} takes one option, as in {0}=--mem=8G, not '{1}'", flag, option));
    }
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
    for (const std::string& option : batch.sbatch_options) text += directive(option);
    return text;
}

std::string all_directives(const Batch& batch) {
    std::string text = directive_if_set("--job-name", batch.name) +
                       directive_if_set("--account", batch.account) + directive_if_set("--time", batch.time) +
                       directive_if_set("--output", batch.log);
    text += fmt::format("#SBATCH --open-mode=append\n#SBATCH --requeue\n#SBATCH --signal=USR1@{}\n",
                        seconds_of_notice(batch.time));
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
    if (batch.groups.size() > 1 && &group == batch.groups.data()) text += " \"${noting[@]}\"";
    text += " \"${tune[@]}\"";
    if (!group.backend.empty()) text += " " + shell_word("--backend=" + group.backend);
    if (!group.platform.empty()) text += " " + shell_word("--platform=" + group.platform);
    if (!group.device.empty()) text += " " + shell_word("--device=" + group.device);
    return only_compiles(batch, group) ? text + " --compile-only" : text;
}

std::string launch_lines(const Batch& batch) {
    std::string text = "tune=(" + shell_word(batch.program) + " tune";
    for (const std::string& word : batch.tune_words) text += " " + shell_word(word);
    text += ")\n";
    if (batch.overwrite) text += "if ((restarts == 0)); then tune+=(--overwrite); fi\n";
    if (batch.groups.size() > 1) text += note_ending;
    text += "srun " + shell_word("--mpi=" + batch.mpi) + " ";
    for (const NodeGroup& group : batch.groups) {
        if (&group != batch.groups.data()) text += " \\\n    : ";
        text += group_launch(batch, group);
    }
    return text + std::string(batch.groups.size() > 1 ? watch_launcher : "\n");
}

}  // namespace

std::string batch_script(const Batch& batch) {
    check_passed_options("--sbatch", batch.sbatch_options);
    check_passed_options("--srun", batch.srun_options);
    if (std::ranges::all_of(batch.groups,
                            [&](const NodeGroup& group) { return only_compiles(batch, group); })) {
        throw InputError("every group only compiles, so none would run the kernel");
    }
    // `module` is a shell function, which a login shell defines.
    std::string text = batch.modules.empty() ? "#!/bin/bash\n" : "#!/bin/bash -l\n";
    text += all_directives(batch) + "\n";
    for (const std::string& name : batch.modules) text += "module load " + shell_word(name) + " || exit\n";
    text += fmt::format("cd {} || exit\n\nmax_restarts={}{}\n", shell_word(batch.folder),
                        std::min<std::uint64_t>(batch.max_restarts, 1'000'000), restart_check);
    return text + launch_lines(batch) + std::string(requeue_if_stopped);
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
