#include "report/analysis/columns.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <memory>
#include <set>

#include "report/analysis/failures.h"
#include "report/text.h"
#include "store/outside_rows.h"

namespace tutti::detail {
namespace {

Cell empty_cell(const Trial&) { return {}; }
Cell count_cell(std::int32_t count) { return count < 0 ? Cell() : Cell(std::int64_t{count}); }

Cell value_cell(const Value& value) {
    return std::visit([](const auto& held) { return Cell(held); }, value);
}

ExportColumn trial_column(const char* name, const CellReader& read) {
    return {name, [read](const Campaign&) { return read; }};
}

ExportColumn measurement_column(const char* name, Cell (*read)(const Measurement&)) {
    return trial_column(name, [read](const Trial& trial) { return read(trial.measurement); });
}

ExportColumn campaign_column(const std::string& name,
                             const std::function<Cell(const CampaignRecord&)>& read) {
    return {name, [read](const Campaign& campaign) -> CellReader {
                return [cell = read(campaign.info)](const Trial&) { return cell; };
            }};
}

/// What a final found for the same configuration: any failure, or else its place in the leaders' final.
ExportColumn final_column(const char* name, Cell (*read)(const Measurement&)) {
    return {name, [read](const Campaign& campaign) -> CellReader {
                std::vector<const Trial*> entries = disqualified(campaign);
                if (was_timed(campaign.leaders)) {
                    for (const Trial& entry : campaign.leaders.entries) entries.push_back(&entry);
                }
                return [read, entries](const Trial& trial) {
                    const auto found = std::ranges::find(entries, trial.point, &Trial::point);
                    return found == entries.end() ? Cell() : read((*found)->measurement);
                };
            }};
}

ExportColumn parameter_column(const std::string& name) {
    const auto reader = [name](const Campaign& campaign) -> CellReader {
        const std::vector<Parameter>& parameters = campaign.info.parameters;
        const auto found = std::ranges::find(parameters, name, &Parameter::name);
        if (found == parameters.end()) return empty_cell;
        return [values = found->values.data(), k = found - parameters.begin()](const Trial& trial) {
            return value_cell(values[trial.point[k]]);
        };
    };
    return {name, reader, true};
}

ExportColumn constant_column(const std::string& name) {
    ExportColumn column = campaign_column(name, [name](const CampaignRecord& campaign) {
        const Value* value = find_value(campaign.constants, name);
        return value == nullptr ? Cell() : value_cell(*value);
    });
    column.is_setting = true;
    return column;
}

ExportColumn metric_column(const std::string& name) {
    return {name, [name](const Campaign& campaign) -> CellReader {
                const std::vector<std::string>& metrics = campaign.info.metrics;
                const auto found = std::ranges::find(metrics, name);
                if (found == metrics.end()) return empty_cell;
                return [k = static_cast<std::size_t>(found - metrics.begin())](const Trial& trial) {
                    return k < trial.metrics.size() ? Cell(trial.metrics[k]) : Cell();
                };
            }};
}

std::vector<ExportColumn> detail_columns(const Results& results, const Campaigns& campaigns) {
    using M = const Measurement&;
    static constexpr std::array<std::string_view, 3> origins{"compiled", "shared", "cached"};
    std::vector<ExportColumn> columns{
        measurement_column("spread_ms", [](M m) { return Cell(m.spread_ms); }),
        measurement_column("samples", [](M m) { return Cell(std::ssize(m.samples_ms)); }),
        measurement_column("cut_short", [](M m) { return Cell(m.cut_short); }),
        final_column("final_status", [](M m) { return Cell(name_of(m.status)); }),
        final_column("final_time_ms", [](M m) { return Cell(m.time_ms); }),
        measurement_column("program",
                           [](M m) { return Cell(origins.at(static_cast<std::size_t>(m.program))); }),
        measurement_column("compile_ms", [](M m) { return Cell(m.phases.compile_ms); }),
        measurement_column("setup_ms", [](M m) { return Cell(m.phases.setup_ms); }),
        measurement_column("verify_ms", [](M m) { return Cell(m.phases.verify_ms); }),
        measurement_column("benchmark_ms", [](M m) { return Cell(m.phases.benchmark_ms); }),
        measurement_column("registers", [](M m) { return count_cell(m.resources.registers); }),
        measurement_column("spill_bytes", [](M m) { return count_cell(m.resources.spill_bytes); }),
        measurement_column("shared_bytes", [](M m) { return count_cell(m.resources.shared_bytes); }),
        measurement_column("clock_mhz", [](M m) { return count_cell(m.telemetry.clock_mhz); }),
        measurement_column("memory_clock_mhz", [](M m) { return count_cell(m.telemetry.memory_clock_mhz); }),
        measurement_column("temperature_c", [](M m) { return count_cell(m.telemetry.temperature_c); }),
        measurement_column("throttled", [](M m) { return Cell(m.telemetry.throttled); })};
    for (const auto& [name, field] :
         {std::pair("energy_j", &Measurement::energy_j), std::pair("power_w", &Measurement::power_w),
          std::pair("error", &Measurement::error)}) {
        const auto read = [member = field](const Trial& trial) { return trial.measurement.*member; };
        const auto has_it = [&](const Campaign* campaign) {
            return std::ranges::any_of(campaign->trials,
                                       [&](const Trial& trial) { return !std::isnan(read(trial)); });
        };
        if (std::ranges::any_of(campaigns, has_it)) columns.push_back(trial_column(name, read));
    }
    const auto host = [&results](const Trial& trial) {
        return trial.device < results.devices.size() ? Cell(results.devices[trial.device].info.host) : Cell();
    };
    columns.insert(
        columns.end(),
        {campaign_column("campaign", [](const CampaignRecord& one) { return Cell(std::int64_t{one.id}); }),
         campaign_column("backend",
                         [](const CampaignRecord& one) { return Cell(name_of(one.model.backend)); }),
         trial_column("host", host),
         trial_column("device_id", [](const Trial& trial) { return Cell(std::int64_t{trial.device}); }),
         trial_column("drift", [](const Trial& trial) { return Cell(trial.drift); }),
         trial_column("finished_s", [](const Trial& trial) { return Cell(trial.finished_s); }),
         measurement_column("message", [](M m) { return Cell(m.message); })});
    return columns;
}

/// Each is there only if it marks a row.
std::vector<ExportColumn> mark_columns(const Campaigns& campaigns) {
    bool any_estimate = false;
    bool any_outside = false;
    for (const Campaign* campaign : campaigns) {
        for (const Trial& trial : campaign->trials) any_estimate = any_estimate || trial.measurement.estimate;
        any_outside = any_outside || !campaign->info.outside.empty();
    }
    const auto outside = [](const Campaign& campaign) -> CellReader {
        return
            [is_outside = OutsideRows(campaign.info)](const Trial& trial) { return Cell(is_outside(trial)); };
    };
    std::vector<ExportColumn> columns;
    if (any_estimate)
        columns.push_back(
            measurement_column("estimate", [](const Measurement& m) { return Cell(m.estimate); }));
    if (any_outside) columns.push_back({"outside", outside});
    return columns;
}

Cell extra_cell(const Trial& trial, const std::string& name) {
    const Value* value = find_value(trial.measurement.extras, name);
    return value == nullptr ? Cell() : value_cell(*value);
}

ExportColumn final_extra_column(const std::string& name) {
    return {"final_" + name, [name](const Campaign& campaign) -> CellReader {
                return [name, &entries = campaign.leaders.entries](const Trial& trial) {
                    const auto found = std::ranges::find(entries, trial.point, &Trial::point);
                    return found == entries.end() ? Cell() : extra_cell(*found, name);
                };
            }};
}

/// Those of the final get columns of their own, so that only columns named final_... change once a row is
/// stored.
std::vector<ExportColumn> extra_columns(const Campaigns& campaigns) {
    std::vector<std::string> of_search;
    std::vector<std::string> of_final;
    for (const Campaign* campaign : campaigns) {
        for (const std::string& name : extra_names(campaign->trials)) add_once(of_search, name);
        for (const std::string& name : extra_names(campaign->leaders.entries)) add_once(of_final, name);
    }
    std::vector<ExportColumn> columns;
    columns.reserve(of_search.size() + of_final.size());
    for (const std::string& name : of_search)
        columns.push_back(
            trial_column(name.c_str(), [name](const Trial& trial) { return extra_cell(trial, name); }));
    for (const std::string& name : of_final) columns.push_back(final_extra_column(name));
    return columns;
}

}  // namespace

std::vector<ExportColumn> export_columns(const Results& results, const Campaigns& campaigns) {
    std::vector<std::string> parameters;
    std::vector<std::string> constants;
    std::vector<std::string> metrics;
    for (const Campaign* campaign : campaigns) {
        for (const Parameter& parameter : campaign->info.parameters) add_once(parameters, parameter.name);
        for (const std::string& name : campaign->info.listed_constants) add_once(constants, name);
        for (const std::string& name : campaign->info.metrics) add_once(metrics, name);
    }
    // Users' names win over all but three, so that a column added later can never displace one of theirs.
    std::vector<ExportColumn> columns;
    std::set<std::string> taken{"device", "status", "time_ms"};
    const auto add = [&](ExportColumn column, const char* prefix) {
        while (!taken.insert(column.name).second) column.name.insert(0, prefix);
        columns.push_back(std::move(column));
    };
    for (const std::string& name : parameters) add(parameter_column(name), "parameter.");
    for (const std::string& name : constants) add(constant_column(name), "constant.");
    columns.push_back(
        campaign_column("device", [](const CampaignRecord& one) { return Cell(one.model.name); }));
    columns.push_back(
        measurement_column("status", [](const Measurement& m) { return Cell(name_of(m.status)); }));
    columns.push_back(measurement_column("time_ms", [](const Measurement& m) { return Cell(m.time_ms); }));
    for (const std::string& name : metrics) add(metric_column(name), "metric.");
    for (ExportColumn& column : detail_columns(results, campaigns)) add(std::move(column), "tutti.");
    for (ExportColumn& column : mark_columns(campaigns)) add(std::move(column), "tutti.");
    for (ExportColumn& column : extra_columns(campaigns)) add(std::move(column), "extra.");
    return columns;
}

}  // namespace tutti::detail
