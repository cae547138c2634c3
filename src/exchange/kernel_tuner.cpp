#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "core/error.h"
#include "exchange/export.h"
#include "exchange/export_rows.h"
#include "exchange/formats.h"

namespace tutti::detail::exchange {
namespace {

/// The members of a cache's row that are neither parameters nor metrics.
bool is_cache_field(std::string_view name) {
    static constexpr std::array fields{
        "time",          "times",          "compile_time", "verification_time", "benchmark_time",
        "strategy_time", "framework_time", "timestamp",    "__error__",         "tutti_status",
        "tutti_message", "tutti_estimate", "tutti_outside"};
    return std::ranges::find(fields, name) != fields.end();
}

bool is_parameter(const CampaignRecord& campaign, std::string_view name) {
    return std::ranges::find(campaign.parameters, name, &Parameter::name) != campaign.parameters.end();
}

void read_cache_header(const Json& header, const Json& /*first_row*/, RecordedTable& table) {
    if (items_of(member(header, "tune_params_keys")).empty())
        throw InputError("the cache has no tune_params_keys");
    std::vector<Parameter> parameters;
    for (const Json& key : items_of(member(header, "tune_params_keys"))) {
        Parameter& parameter = parameters.emplace_back(Parameter{text_of(key), {}});
        for (const Json& value : items_of(member(header, "tune_params", parameter.name)))
            parameter.values.push_back(value_of(value));
    }
    table.declare(parameters);
    table.describe(member(header, "device_name"), member(header, "kernel_name"),
                   member(header, "problem_size"));
    const Json& objective = member(header, "objective");
    table.set_objective(text_of(items_of(objective).empty() ? objective : objective.front()),
                        member(header, "objective_higher_is_better"));
}

RecordedRow read_cache_row(const Json& /*header*/, const Json& row, const RecordedTable& table) {
    RecordedRow result;
    Measurement& measurement = result.measurement;
    for (const auto& [name, field] : row.items()) {
        if (is_parameter(table.info(), name)) {
            result.parameters.emplace_back(name, value_of(field));
        } else if ((name == "time" || name == "__error__" || name == table.info().objectives.front().name) &&
                   is_error_text(field)) {
            measurement.status = status_of_error(text_of(field));
            measurement.message = text_of(field);
        } else if (!is_cache_field(name)) {
            result.quantities.emplace_back(name, number_of(field));
        }
    }
    read_own_members(row, result);
    measurement.time_ms = number_of(member(row, "time"));
    measurement.samples_ms = samples_of(member(row, "times"));
    measurement.phases = {.compile_ms = duration_of(member(row, "compile_time")),
                          .verify_ms = duration_of(member(row, "verification_time")),
                          .benchmark_ms = duration_of(member(row, "benchmark_time"))};
    return result;
}

std::string cache_header(const Results& results, const CampaignRecord& campaign) {
    std::string keys;
    std::string lists;
    for (const Parameter& parameter : campaign.parameters) {
        if (is_cache_field(parameter.name)) {
            throw InputError(
                fmt::format("a Kernel Tuner cache cannot hold a parameter named '{}'", parameter.name));
        }
        std::string values;
        for (const Value& value : parameter.values) append_item(values, to_json(value));
        append_item(keys, to_json(parameter.name));
        append_item(lists, fmt::format("{}: [{}]", to_json(parameter.name), values));
    }
    return fmt::format(
        "{{{},\n\"tune_params_keys\": [{}],\n\"tune_params\": {{{}}},\n\"objective\": {},\n\"cache\": {{",
        description_members(results, campaign), keys, lists, to_json(objective_name(campaign)));
}

std::string cache_row(const CampaignRecord& campaign, std::string members, const ExportedRow& row) {
    std::string key;
    for (std::size_t k = 0; k < row.point.size(); ++k) {
        key += (k == 0 ? "" : ",") + python_text(campaign.parameters[k].values[row.point[k]]);
    }
    if (row.failed()) {
        // Releases of Kernel Tuner look for the error under the objective's name, under "time", or anywhere.
        const std::string objective = objective_name(campaign);
        append_item(members, fmt::format(R"("time": "{}", {})", error_string(row.verdict),
                                         failure_members(row.verdict)));
        if (objective != "time")
            members += fmt::format(R"(, {}: "{}")", to_json(objective), error_string(row.verdict));
    } else {
        append_item(members, fmt::format(R"("time": {}, "times": {})", to_json(row.time_ms), row.samples));
    }
    for (const auto& [name, value] : row.quantities) {
        const bool taken = is_cache_field(name) || is_parameter(campaign, name);
        members += fmt::format(", {}: {}", to_json(std::string(taken ? "metric." : "").append(name)),
                               to_json(value));
    }
    return fmt::format(R"({}: {{{}, "compile_time": {}, "verification_time": {}, "benchmark_time": {}, )"
                       R"("strategy_time": 0, "framework_time": {}{}}})",
                       to_json(key), members, row.phases.compile_ms, row.phases.verify_ms,
                       row.phases.benchmark_ms, row.phases.setup_ms, row.marks);
}

}  // namespace

const Format kernel_tuner_format{"Kernel Tuner cache", "cache",       "tune_params_keys", true,
                                 read_cache_header,    read_cache_row};

}  // namespace tutti::detail::exchange

void tutti::detail::write_kernel_tuner_cache(const Results& results, const Campaign& campaign,
                                             std::FILE* output) {
    using namespace exchange;
    const ParameterMembers members(campaign.info.parameters);
    write_text(cache_header(results, campaign.info), output);
    write_rows(campaign, output,
               [&](const ExportedRow& row) { return cache_row(campaign.info, members(row.point), row); });
    // Kernel Tuner takes a cache for unclosed unless it ends in exactly these characters.
    write_text("}\n}\n", output);
}
