#include "slurm/defaults.h"

#include <cstdlib>
#include <filesystem>
#include <map>

#include "core/files.h"
#include "job/document.h"

namespace tutti::detail {
namespace {

constexpr std::uint64_t largest_default = 1'000'000;

std::string text_or_number(const Node& entry) {
    return entry.holds<std::int64_t>() ? std::to_string(entry.count(0, largest_default)) : entry.text();
}

/// Gives the errors of a check that also serves the command line the place of the entry.
template <class Check>
void check_at(const Node& entry, const Check& check) {
    try {
        check();
    } catch (const InputError& error) {
        entry.fail(error.what());
    }
}

void apply_default(const Node& entry, Batch& batch, NodeGroup& group) {
    const std::map<std::string, std::string*> texts{
        {"account", &batch.account}, {"log", &batch.log}, {"mpi", &batch.mpi}, {"program", &batch.program}};
    const std::map<std::string, std::vector<std::string>*> lists{{"modules", &batch.modules},
                                                                 {"setup", &batch.setup},
                                                                 {"sbatch", &batch.sbatch_options},
                                                                 {"srun", &batch.srun_options}};
    const std::string& key = entry.key;
    if (texts.contains(key)) {
        *texts.at(key) = entry.text();
    } else if (lists.contains(key)) {
        const std::vector<std::string> more = entry.texts();
        if (key == "sbatch" || key == "srun") check_at(entry, [&] { check_passed_options(key, more); });
        lists.at(key)->insert(lists.at(key)->end(), more.begin(), more.end());
    } else if (key == "launcher") {
        if (!entry.is_list()) entry.fail_wanting("a list of words");
        batch.launcher = entry.texts();
    } else if (key == "time") {
        batch.time = text_or_number(entry);
        check_at(entry, [&] { parse_time_limit(batch.time); });
    } else if (key == "max_restarts") {
        batch.max_restarts = entry.count(0, largest_default);
    } else if (key == "requeue") {
        batch.may_requeue = entry.flag();
    } else {
        const std::string value = text_or_number(entry);
        check_at(entry, [&] { set_group_key(group, key, value); });
    }
}

std::vector<std::string> files_of_defaults() {
    const auto variable = [](const char* name) -> std::string {
        const char* value = std::getenv(name);
        return value == nullptr ? "" : value;
    };
    std::vector<std::string> paths;
    const auto add_if_present = [&](const std::string& path) {
        std::error_code unreachable;
        if (std::filesystem::exists(path, unreachable)) paths.push_back(path);
    };
    if (const std::string named = variable("TUTTI_SITE_DEFAULTS"); !named.empty()) {
        paths.push_back(named);
    } else {
        add_if_present("/etc/tutti/submit.toml");
    }
    const std::string folder = variable("XDG_CONFIG_HOME");
    add_if_present((folder.empty() ? variable("HOME") + "/.config" : folder) + "/tutti/submit.toml");
    return paths;
}

}  // namespace

void read_submit_defaults(Batch& batch, NodeGroup& group) {
    for (const std::string& path : files_of_defaults()) {
        const Node root = parse_toml(read_file(path, max_job_bytes), path);
        root.allow_only({"nodes", "gpus", "cpus", "mem", "partition", "constraint", "account", "time", "log",
                         "mpi", "modules", "setup", "launcher", "program", "sbatch", "srun", "max_restarts",
                         "requeue"});
        for (const Node& entry : root.entries()) apply_default(entry, batch, group);
    }
}

}  // namespace tutti::detail
