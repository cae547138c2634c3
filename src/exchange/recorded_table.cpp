#include "exchange/recorded_table.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <filesystem>

#include "core/error.h"
#include "core/statistics.h"
#include "exchange/direction.h"

namespace tutti::detail::exchange {
namespace {

constexpr std::size_t most_parameters = 1000;

/// False if the name is that of a metric.
bool set_measured(Measurement& measurement, const std::string& name, double value) {
    const auto count = static_cast<std::int32_t>(value >= 0 && value < INT32_MAX ? value : -1);
    if (name == "time_ms" && std::isnan(measurement.time_ms)) measurement.time_ms = value;
    if (name == "spread_ms") measurement.spread_ms = value;
    if (name == "energy_j") measurement.energy_j = value;
    if (name == "power_w") measurement.power_w = value;
    if (name == "error") measurement.error = value;
    if (name == "registers") measurement.resources.registers = count;
    if (name == "spill_bytes") measurement.resources.spill_bytes = count;
    if (name == "shared_bytes") measurement.resources.shared_bytes = count;
    return measured_quantity(measurement, name).has_value();
}

/// Derives what the file left out, and keeps a failure from looking fast.
void complete(Measurement& measurement, bool has_metrics) {
    // Early versions of Kernel Tuner mark a failure by this time.
    constexpr double failure_time = 1e20;
    const Estimate sampled = estimate(measurement.samples_ms);
    double& time_ms = measurement.time_ms;
    if (std::isnan(time_ms)) time_ms = sampled.median;
    if (std::isnan(measurement.spread_ms)) measurement.spread_ms = sampled.spread;
    if (measurement.status == Status::ok &&
        (std::isnan(time_ms) ? !has_metrics : time_ms <= 0 || time_ms >= failure_time)) {
        measurement.status = Status::launch_error;
        measurement.message = "no usable time was recorded";
    }
    if (measurement.status != Status::ok) {
        if (measurement.message.empty()) measurement.message = name_of(measurement.status);
        time_ms = measurement.spread_ms = not_measured;
        measurement.samples_ms.clear();
    } else if (measurement.phases.benchmark_ms == 0 && !std::isnan(time_ms)) {
        measurement.phases.benchmark_ms = time_ms * std::max<std::size_t>(1, measurement.samples_ms.size());
    }
}

/// "table" for "runs/table.json.gz".
std::string bare_name(std::filesystem::path path) {
    while (path.extension() == ".gz" || path.extension() == ".json") path.replace_extension();
    return path.filename();
}

}  // namespace

void RecordedTable::declare(const std::vector<Parameter>& parameters) {
    if (parameters.size() > most_parameters)
        throw InputError("there are more parameters than the limit of 1000");
    std::vector<Parameter>& known = campaign_.info.parameters;
    for (const Parameter& parameter : parameters) {
        if (std::ranges::count(known, parameter.name, &Parameter::name) > 0) {
            throw InputError(fmt::format("parameter '{}' is named twice", parameter.name));
        }
        known.push_back({parameter.name, {}});
        for (const Value& value : parameter.values) builder_.position_of(known.size() - 1, value);
        declared_ = declared_ || !parameter.values.empty();
    }
}

Point RecordedTable::point_of(const NamedValues& values) {
    const std::vector<Parameter>& parameters = campaign_.info.parameters;
    if (parameters.empty() && campaign_.trials.empty()) {
        std::vector<Parameter> names;
        for (const auto& pair : values) names.push_back({pair.first, {}});
        declare(names);
    }
    Point point(parameters.size());
    for (std::size_t k = 0; k < parameters.size(); ++k) {
        const Value* value = find_value(values, parameters[k].name);
        if (value == nullptr) throw InputError(fmt::format("it has no value for '{}'", parameters[k].name));
        point[k] = builder_.position_of(k, *value);
    }
    if (values.size() != parameters.size()) throw InputError("it has other parameters than the first result");
    return point;
}

void RecordedTable::add(RecordedRow row) {
    Trial trial{.point = point_of(row.parameters), .measurement = std::move(row.measurement)};
    for (const auto& [name, value] : row.quantities) {
        if (std::isnan(value) || set_measured(trial.measurement, name, value)) continue;
        const std::size_t position = builder_.position_of_metric(name);
        trial.metrics.resize(std::max(trial.metrics.size(), position + 1), not_measured);
        trial.metrics[position] = value;
    }
    complete(trial.measurement, !trial.metrics.empty() && campaign_.info.objectives.front() != Objective{});
    const Phases& phases = trial.measurement.phases;
    clock_s_ += (phases.compile_ms + phases.setup_ms + phases.verify_ms + phases.benchmark_ms) / 1000.0;
    trial.finished_s = clock_s_;
    if (row.outside) campaign_.info.outside.push_back(trial.point);
    builder_.add(std::move(trial));
}

void RecordedTable::set_objective(const std::string& name, const Json& direction) {
    if (name.empty()) return;
    campaign_.info.objectives = {{name == "time" ? "time_ms" : name, number_of(direction) == 1}};
    direction_known_ = !direction.is_null() || name == "time";
}

void RecordedTable::describe(const Json& device, const Json& kernel, const Json& problem_size) {
    campaign_.info.model.name = text_of(device);
    kernel_name_ = text_of(kernel);
    std::vector<std::int64_t>& size = campaign_.info.problem_size;
    size.clear();
    for (const Json& extent : items_of(problem_size).empty() ? Json::array({problem_size}) : problem_size) {
        // Kernel Tuner also takes expressions and functions, which name no size.
        if (!(std::abs(number_of(extent)) < 1e18)) return size.clear();
        size.push_back(static_cast<std::int64_t>(number_of(extent)));
    }
}

/// Strategies take neighbours in a list to be alike, which the order of a random search would spoil.
void RecordedTable::sort_values() {
    for (std::size_t p = 0; p < campaign_.info.parameters.size(); ++p) {
        std::vector<Value>& values = campaign_.info.parameters[p].values;
        std::vector<Value> sorted = values;
        std::ranges::sort(sorted, {}, [](const Value& value) { return std::pair(to_number(value), value); });
        std::vector<std::uint32_t> moved_to(values.size());
        for (std::uint32_t k = 0; k < sorted.size(); ++k) moved_to[builder_.position_of(p, sorted[k])] = k;
        for (Trial& trial : campaign_.trials) trial.point[p] = moved_to[trial.point[p]];
        for (Point& point : campaign_.info.outside) point[p] = moved_to[point[p]];
        values = std::move(sorted);
    }
}

void RecordedTable::settle_objective(const std::string& path, const Direction& direction) {
    Objective& objective = campaign_.info.objectives.front();
    if (!measured_quantity({}, objective.name) &&
        std::ranges::count(campaign_.info.metrics, objective.name) == 0) {
        warn(fmt::format("{}: no result has the objective '{}', so time is used", path, objective.name));
        objective = {};
        direction_known_ = true;
    }
    if (direction.maximize) {
        if (objective.name == "time_ms" && *direction.maximize) throw InputError(time_is_minimised);
        objective.maximize = *direction.maximize;
        return;
    }
    if (direction_known_) return;
    if (const auto known = std::ranges::find(direction.known, objective.name, &Objective::name);
        known != direction.known.end()) {
        objective = *known;
    } else if (const std::optional<bool> higher = is_higher_better(campaign_, objective.name)) {
        objective.maximize = *higher;
        warn(fmt::format("{}: taking it that a {} '{}' is better", path, *higher ? "higher" : "lower",
                         objective.name));
    } else {
        const std::string doubt =
            fmt::format("it does not say whether a higher or a lower '{}' is better", objective.name);
        if (direction.is_needed) throw InputError(doubt + "; give --maximize or --minimize");
        warn(fmt::format("{}: {}, so time is its objective; `tutti import` takes --maximize or --minimize",
                         path, doubt));
        objective = {};
    }
}

Results RecordedTable::finish(const std::string& path, const std::string& format,
                              const Direction& direction) {
    if (campaign_.trials.empty()) throw InputError("it holds no results");
    warn_of(builder_.repeats(), path);
    if (!declared_) sort_values();
    settle_objective(path, direction);
    CampaignRecord& info = campaign_.info;
    info.model.backend = Backend::replay;
    if (info.model.name.empty()) info.model.name = bare_name(path);
    info.space_size = info.planned = campaign_.trials.size();
    info.strategy = "imported";

    Results results;
    results.job = {.path = path,
                   .kernel_name = kernel_name_,
                   .fingerprint = {{"origin (imported from another tuner)", "imported"}},
                   .verification = "as recorded in the " + format};
    results.apply(RunRecord{
        .state = RunRecord::State::done, .ended_s = clock_s_, .environment = {{"imported", format}}});
    results.apply(DeviceRecord{.info = {.model = info.model}});
    results.apply(info);
    results.campaigns[0].trials = std::move(campaign_.trials);
    return results;
}

double milliseconds_in(std::string unit, double otherwise) {
    if (unit.empty()) return otherwise;
    std::ranges::transform(unit, unit.begin(), [](unsigned char letter) { return std::tolower(letter); });
    if (unit == "ns" || unit == "nanoseconds") return 1e-6;
    if (unit == "us" || unit == "microseconds") return 1e-3;
    if (unit == "ms" || unit == "milliseconds" || unit == "miliseconds") return 1;
    if (unit == "s" || unit == "seconds") return 1e3;
    throw InputError(fmt::format("unknown unit of time '{}'", unit));
}

float duration_of(const Json& number, double unit_ms) {
    const double duration = number_of(number) * unit_ms;
    return duration > 0 && duration < 1e20 ? static_cast<float>(duration) : 0;
}

std::vector<float> samples_of(const Json& list, double unit_ms) {
    std::vector<float> samples;
    samples.reserve(items_of(list).size());
    for (const Json& item : items_of(list)) {
        if (const float sample = duration_of(item, unit_ms); sample > 0) samples.push_back(sample);
    }
    return samples;
}

bool is_error_text(const Json& value) { return value.is_string() && std::isnan(number_of(value)); }

Status status_of_error(const std::string& error) {
    return error == "CompilationFailedConfig" ? Status::compile_error : Status::launch_error;
}

void read_own_members(const Json& row, RecordedRow& result) {
    Measurement& measurement = result.measurement;
    measurement.estimate = number_of(member(row, "tutti_estimate")) == 1;
    result.outside = number_of(member(row, "tutti_outside")) == 1;
    const auto status = parse_status(text_of(member(row, "tutti_status")));
    if (measurement.status == Status::ok || !status || status == Status::ok) return;
    measurement.status = *status;
    measurement.message = text_of(member(row, "tutti_message"));
}

}  // namespace tutti::detail::exchange
