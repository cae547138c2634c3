#include <fmt/core.h>

#include <cmath>

#include "core/error.h"
#include "exchange/export.h"
#include "exchange/export_rows.h"
#include "exchange/formats.h"

namespace tutti::detail::exchange {
namespace {

void read_t4_header(const Json& header, const Json& first_row, RecordedTable& table) {
    const Json& metadata = member(header, "metadata");
    table.describe(member(metadata, has_member(metadata, "device_name") ? "device_name" : "device"),
                   member(metadata, "kernel_name"), member(metadata, "problem_size"));
    const Json& objectives = items_of(member(first_row, "objectives"));
    if (!objectives.empty())
        table.set_objective(text_of(objectives.front()), member(metadata, "objective_higher_is_better"));
}

Status status_of_invalidity(const std::string& invalidity) {
    if (invalidity == "correct") return Status::ok;
    if (invalidity == "compile") return Status::compile_error;
    if (invalidity == "timeout") return Status::timeout;
    if (invalidity == "correctness") return Status::wrong_result;
    if (invalidity == "runtime" || invalidity == "constraints") return Status::launch_error;
    throw InputError(fmt::format("unknown invalidity '{}'", invalidity));
}

const char* invalidity_of(const Measurement& verdict) {
    switch (verdict.status) {
        case Status::ok:
            return "correct";
        case Status::compile_error:
            return "compile";
        case Status::compile_timeout:
        case Status::timeout:
            return "timeout";
        case Status::wrong_result:
        case Status::out_of_bounds:
            return "correctness";
        default:
            return verdict.message == "InvalidConfig" ? "constraints" : "runtime";
    }
}

void read_t4_measurement(const Json& entry, double unit_ms, RecordedRow& result) {
    const std::string name = text_of(member(entry, "name"));
    const Json& value = member(entry, "value");
    Measurement& measurement = result.measurement;
    if (is_error_text(value) && (name == "time" || name == "__error__")) {
        if (measurement.status == Status::ok) measurement.status = status_of_error(text_of(value));
        measurement.message = text_of(value);
    } else if (name == "time") {
        const double scale = milliseconds_in(text_of(member(entry, "unit")), unit_ms);
        measurement.time_ms = number_of(value) * scale;
        if (measurement.samples_ms.empty()) measurement.samples_ms = samples_of(value, scale);
    } else {
        result.quantities.emplace_back(name, number_of(value));
    }
}

RecordedRow read_t4_row(const Json& header, const Json& row, const RecordedTable& /*table*/) {
    const Json& configuration = member(row, "configuration");
    if (!configuration.is_object()) throw InputError("it has no configuration");
    const double unit_ms = milliseconds_in(text_of(member(header, "metadata", "timeunit")), 1);
    RecordedRow result;
    for (const auto& [name, field] : configuration.items())
        result.parameters.emplace_back(name, value_of(field));
    Measurement& measurement = result.measurement;
    measurement.status = status_of_invalidity(text_of(member(row, "invalidity")));
    if (measurement.status != Status::ok)
        measurement.message = "recorded as invalid: " + text_of(member(row, "invalidity"));
    const Json& times = member(row, "times");
    measurement.samples_ms = samples_of(member(times, "runtimes"), unit_ms);
    // The schema says compilation_time, and most files say compilation.
    measurement.phases = {
        duration_of(member(times, has_member(times, "compilation") ? "compilation" : "compilation_time"),
                    unit_ms),
        duration_of(member(times, "data"), unit_ms), duration_of(member(times, "validation"), unit_ms),
        duration_of(member(times, "benchmark"), unit_ms)};
    for (const Json& entry : items_of(member(row, "measurements")))
        read_t4_measurement(entry, unit_ms, result);
    if (measurement.status == Status::ok && number_of(member(row, "correctness")) == 0) {
        measurement.status = Status::wrong_result;
        measurement.message = "recorded with a correctness of 0";
    }
    read_own_members(row, result);
    return result;
}

std::string t4_measurements(const ExportedRow& row) {
    std::string list;
    const auto add = [&](const std::string& name, const Value& value, const char* unit) {
        append_item(list, fmt::format(R"({{"name": {}, "value": {}, "unit": "{}"}})", to_json(name),
                                      to_json(value), unit));
    };
    if (row.failed()) add("time", std::string(error_string(row.verdict)), "");
    if (std::isfinite(row.time_ms)) add("time", row.time_ms, "ms");
    for (const auto& [name, value] : row.quantities) add(name == "time" ? "metric.time" : name, value, "");
    return list;
}

std::string t4_row(const std::string& configuration, const std::string& objective, const ExportedRow& row) {
    return fmt::format(
        R"({{"configuration": {{{0}}}, "times": {{"compilation": {1}, "compilation_time": {1}, "data": {2}, )"
        R"("validation": {3}, "benchmark": {4}, "framework": 0, "search_algorithm": 0, "runtimes": {5}}}, )"
        R"("invalidity": "{6}", "correctness": {7}, "measurements": [{8}], "objectives": [{9}]{10}{11}}})",
        configuration, row.phases.compile_ms, row.phases.setup_ms, row.phases.verify_ms,
        row.phases.benchmark_ms, row.samples, invalidity_of(row.verdict), row.failed() ? 0 : 1,
        t4_measurements(row), objective, row.failed() ? ", " + failure_members(row.verdict) : "", row.marks);
}

}  // namespace

const Format t4_format{"T4 results", "results", "metadata", false, read_t4_header, read_t4_row};

}  // namespace tutti::detail::exchange

void tutti::detail::write_t4(const Results& results, const Campaign& campaign, std::FILE* output) {
    using namespace exchange;
    const ParameterMembers members(campaign.info.parameters);
    const std::string objective = to_json(objective_name(campaign.info));
    write_text(
        fmt::format(
            R"({{"schema_version": "1.0.0", "metadata": {{"timeunit": "milliseconds", {}}}, "results": [)",
            description_members(results, campaign.info)),
        output);
    write_rows(campaign, output,
               [&](const ExportedRow& row) { return t4_row(members(row.point), objective, row); });
    write_text("\n]}\n", output);
}
