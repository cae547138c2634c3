#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <limits>

#include "job/needs_profiles.h"
#include "job/retry_status.h"
#include "job/sections.h"

namespace tutti::detail {
namespace {

constexpr std::uint64_t any_count = std::numeric_limits<std::uint64_t>::max();
constexpr std::uint64_t max_sample_count = 1'000'000;

void read_objectives(const Node& node, Job& job) {
    std::vector<std::string> known = quantities_of(job);
    for (const auto& metric : job.metrics) known.push_back(metric.first);
    std::vector<Objective> objectives;
    for (const Node* element : node.elements()) {
        const std::string& name = element->text();
        if (!lists_name(known, name)) {
            element->fail(
                fmt::format("'{}' is no metric or measured quantity{}", name, suggest(name, known)));
        }
        if (std::ranges::find(objectives, name, &Objective::name) != objectives.end()) {
            element->fail(fmt::format("'{}' is listed twice", name));
        }
        objectives.push_back({name});
    }
    if (objectives.empty()) node.fail_wanting("one or more names");
    job.search.objectives = objectives;
}

void read_directions(const Node& node, std::vector<Objective>& objectives) {
    std::vector<std::string> names;
    for (Objective& objective : objectives) {
        names.push_back(objective.name);
        objective.maximize = node.holds<bool>() && node.flag();
    }
    if (node.holds<bool>()) return;
    for (const Node* element : node.elements()) objectives[element->choice(names)].maximize = true;
}

void read_strategy(const Node& table, SearchSettings& search) {
    if (const Node* command = table.find("command")) {
        if (!command->is_list() || command->children.empty()) command->fail_wanting("a list of words");
        search.command = command->texts();
        search.strategy = "external";
    }
    if (const Node* strategy = table.find("strategy")) {
        search.strategy = strategy->text();
        search.origin = strategy->origin;
        if (search.strategy != "external") table.refuse({"command"}, "needs strategy = \"external\"");
    }
    if (search.strategy == "external") table.at("command");
    if (const Node* options = table.find("options")) search.options = options->named_values();
    if (const Node* seed = table.find("seed")) search.seed = seed->count(0, any_count);
}

std::optional<double> read_sureness(const Node& node) {
    if (node.holds<bool>()) return node.flag() ? std::optional(SearchSettings::usual_sureness) : std::nullopt;
    const double sureness = node.holds<double>() ? std::get<double>(node.value) : 0;
    const bool is_in_range = sureness >= 0.5 && sureness < 1;
    if (!is_in_range) node.fail_wanting("true, false, or how sure to be, from 0.5 to below 1, such as 0.99");
    return sureness;
}

void read_budgets(const Node& table, SearchSettings& search) {
    if (const Node* node = table.find("max_evaluations")) search.max_evaluations = node->count(1, any_count);
    if (const Node* node = table.find("stagnation")) search.stagnation = node->count(1, any_count);
    if (const Node* node = table.find("converge")) search.converge = read_sureness(*node);
    if (const Node* node = table.find("time_limit")) search.time_limit = node->positive_amount();
    if (const Node* node = table.find("fraction")) {
        if (node->positive_amount() > 1) node->fail_wanting("at most 1");
        search.fraction = node->positive_amount();
    }
}

bool job_names_quantity(const Job& job, const std::string& quantity) {
    const auto uses = [&](const auto& metric) { return lists_name(names_in(metric.second), quantity); };
    const auto& objectives = job.search.objectives;
    return std::ranges::any_of(job.metrics, uses) ||
           std::ranges::find(objectives, quantity, &Objective::name) != objectives.end();
}

/// A quantity that costs time to measure, and that is `needed` by a metric or an objective.
bool read_optional_quantity(const Node* node, bool needed) {
    if (node == nullptr) return needed;
    if (needed && !node->flag()) {
        node->fail(fmt::format("'{}' is false, but a metric or objective needs it", node->key));
    }
    return node->flag();
}

void read_profile(const Node* node, Job& job) {
    const bool is_needed = needs_profiles(job);
    if (is_needed) job.measure.profile = Profiling::all;
    if (node == nullptr) return;
    job.measure.profile = static_cast<Profiling>(node->choice(profiling_names()));
    if (is_needed && job.measure.profile != Profiling::all)
        node->fail("'profile' must be \"all\", since a metric or objective names a part of the profile");
}

void read_sampling(const Node& table, MeasureSettings& measure) {
    if (const Node* node = table.find("samples")) measure.samples = node->count(0, max_sample_count);
    if (measure.samples > 0) {
        table.refuse({"max_samples", "precision"}, "is for adaptive sampling, which 'samples' turns off");
    }
    if (const Node* node = table.find("max_samples")) measure.max_samples = node->count(1, max_sample_count);
    if (const Node* node = table.find("precision")) {
        measure.precision = node->positive_amount();
        if (measure.precision >= 1) node->fail_wanting("a fraction below 1, such as 0.01");
    }
    if (const Node* node = table.find("cache")) measure.cold_cache = node->choice({"warm", "cold"}) == 1;
    if (const Node* node = table.find("finalists")) measure.finalists = node->count(0, max_job_entries);
}

void read_restore(const Node& table, Job& job) {
    const auto is_updated = [](const Argument& argument) {
        return argument.access == Access::read_write || argument.access == Access::scratch;
    };
    if (std::ranges::none_of(job.arguments, is_updated))
        table.refuse({"restore"}, "needs an argument whose access is read_write or scratch");
    if (const Node* node = table.find("restore")) job.measure.restore = node->flag();
}

void read_screen(const Node& table, Job& job) {
    const Node* node = table.find("screen");
    if (node == nullptr) return;
    job.measure.screen = node->flag();
    if (!node->flag()) return;
    if (!screens_losers(job))
        node->fail(
            "'screen' needs time as the only objective, adaptive samples, a final, and no energy or error");
    if (std::ranges::all_of(job.kernel.sources, is_host_code, &Source::language))
        node->fail("'screen' launches a part of the grid, and host code has none");
}

const std::vector<std::string> search_keys{
    "strategy",   "options",  "command", "seed",  "max_evaluations", "fraction", "time_limit",
    "stagnation", "converge", "start",   "prior", "objective",       "maximize", "retry"};
const std::vector<std::string> measure_keys{"compile_timeout", "run_timeout",    "reference_timeout",
                                            "lease_timeout",   "drift_interval", "samples",
                                            "max_samples",     "precision",      "cache",
                                            "finalists",       "energy",         "energy_seconds",
                                            "error",           "screen",         "restore",
                                            "profile"};

}  // namespace

void refuse_misplaced_settings(const Node& table) {
    if (table.key != "search") table.refuse(search_keys, "belongs in [search]");
    if (table.key != "measure") table.refuse(measure_keys, "belongs in [measure]");
}

bool needs_profiles(const Job& job) {
    std::vector<std::string> own = names_of(job.parameters);
    for (const Parameter& constant : job.constants) own.push_back(constant.name);
    for (const auto& metric : job.metrics) own.push_back(metric.first);
    const auto is_needed = [&](const std::string& name) {
        return !lists_name(own, name) && job_names_quantity(job, name);
    };
    return !job.application && std::ranges::any_of(profile_quantities(), is_needed);
}

Status status_to_retry(const std::string& name, const Origin& origin) {
    const std::optional<Status> status = parse_status(name);
    if (status && status != Status::ok) return *status;
    std::string failures;
    for (std::size_t k = 1; k < status_count; ++k)
        failures += fmt::format("{}{}", k > 1 ? ", " : "", name_of(static_cast<Status>(k)));
    fail_at(origin, fmt::format("'{}' is no failure to retry; there are {}", name, failures));
}

bool screens_losers(const Job& job) {
    const MeasureSettings& measure = job.measure;
    const bool wants_only_the_fastest = job.search.objectives == std::vector{Objective{}} &&
                                        measure.samples == 0 && !measure.energy && !measure.error;
    // Only a final can give an estimate its due if the leaders turn out to be wrong.
    return measure.screen.value_or(job.search.converge.has_value()) && wants_only_the_fastest &&
           measure.finalists > 0;
}

void read_search(const Node& root, Job& job) {
    job.search.origin = root.origin;
    const Node* table = root.find("search");
    if (table == nullptr) return;
    refuse_misplaced_settings(*table);
    table->allow_only(search_keys);
    job.search.origin = table->origin;
    read_strategy(*table, job.search);
    read_budgets(*table, job.search);
    if (const Node* retry = table->find("retry")) {
        for (const Node* status : retry->elements())
            job.search.retry.push_back(status_to_retry(status->text(), status->origin));
    }
    if (const Node* start = table->find("start")) {
        for (const Node* entry : start->elements()) {
            job.search.start.push_back(read_configuration(*entry, job, job.baseline));
        }
    }
    if (const Node* priors = table->find("prior")) {
        const auto folder = std::filesystem::path(job.path).parent_path();
        for (const std::string& path : priors->texts()) job.search.priors.push_back(folder / path);
    }
    if (const Node* objective = table->find("objective")) {
        read_objectives(*objective, job);
    } else {
        table->refuse({"maximize"}, "needs an 'objective'");
    }
    if (const Node* maximize = table->find("maximize")) read_directions(*maximize, job.search.objectives);
}

void read_measure(const Node& root, Job& job) {
    const Node none;
    const Node& table = root.find("measure") != nullptr ? root.at("measure") : none;
    refuse_misplaced_settings(table);
    table.allow_only(measure_keys);
    MeasureSettings& measure = job.measure;
    const auto read_seconds = [&](std::string_view key, double& seconds) {
        if (const Node* node = table.find(key)) seconds = node->positive_amount();
    };
    read_seconds("compile_timeout", measure.compile_timeout);
    read_seconds("run_timeout", measure.run_timeout);
    read_seconds("reference_timeout", measure.reference_timeout);
    read_seconds("lease_timeout", measure.lease_timeout);
    read_seconds("drift_interval", measure.drift_interval);
    read_seconds("energy_seconds", measure.energy_seconds);
    read_sampling(table, measure);
    read_profile(table.find("profile"), job);
    measure.error = read_optional_quantity(table.find("error"), job_names_quantity(job, "error"));
    measure.energy = read_optional_quantity(
        table.find("energy"), job_names_quantity(job, "energy_j") || job_names_quantity(job, "power_w"));
    if (!measure.energy) table.refuse({"energy_seconds"}, "needs energy = true");
    read_restore(table, job);
    read_screen(table, job);
    if (measure.finalists == 0 && !job.verify.extra_sizes.empty()) {
        table.at("finalists").fail("'extra_sizes' are checked on finalists, and there would be none");
    }
}

}  // namespace tutti::detail
