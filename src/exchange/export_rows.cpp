#include "exchange/export_rows.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "core/error.h"
#include "exchange/json_stream.h"
#include "store/extras.h"
#include "store/outside_rows.h"

namespace tutti::detail::exchange {
namespace {

void add_measurements(const CampaignRecord& campaign, const Trial& trial, ExportedRow& row) {
    const float drift = trial.drift > 0 ? trial.drift : 1;
    row.time_ms = trial.measurement.time_ms / drift;
    for (const float sample : trial.measurement.samples_ms) {
        if (std::isfinite(sample)) append_item(row.samples, fmt::format("{}", sample / drift));
    }
    for (const auto* names : {&measured_quantities(), &campaign.metrics}) {
        for (const std::string& name : *names) {
            const double value = quantity(campaign, trial, name);
            if (std::isfinite(value) && name != "time_ms") row.quantities.emplace_back(name, value);
        }
    }
}

void add_extras(const CampaignRecord& campaign, const NamedValues& extras, ExportedRow& row) {
    const auto is_taken = [&](const std::string& name) {
        return name == "time" || measured_quantity({}, name) ||
               std::ranges::count(campaign.metrics, name) > 0;
    };
    for (const auto& [own_name, value] : extras) {
        if (!std::isfinite(to_number(value).value_or(0))) continue;
        std::string name = own_name;
        while (is_taken(name)) name.insert(0, "extra.");
        row.quantities.emplace_back(std::move(name), value);
    }
}

Objective leading_objective(const CampaignRecord& campaign) {
    return campaign.objectives.empty() ? Objective{} : campaign.objectives.front();
}

}  // namespace

void write_text(std::string_view text, std::FILE* output) {
    if (std::fwrite(text.data(), 1, text.size(), output) != text.size())
        fail_with_errno("cannot write the export");
}

void write_rows(const Campaign& campaign, std::FILE* output,
                const std::function<std::string(const ExportedRow&)>& row_text) {
    std::unordered_map<Point, const Measurement*, PointHash> late_failures;
    for (const Final* round : {&campaign.leaders, &campaign.portability}) {
        for (const Trial& entry : round->entries) {
            if (entry.measurement.status != Status::ok)
                late_failures.emplace(entry.point, &entry.measurement);
        }
    }
    const CampaignExtras extras(campaign);
    const OutsideRows is_outside(campaign.info);
    const char* separator = "\n";
    for (const Trial& trial : campaign.trials) {
        const auto late = late_failures.find(trial.point);
        ExportedRow row{trial.point, late == late_failures.end() ? trial.measurement : *late->second,
                        trial.measurement.phases};
        if (!row.failed()) add_measurements(campaign.info, trial, row);
        add_extras(campaign.info, extras.of(trial), row);
        if (trial.measurement.estimate) row.marks += R"(, "tutti_estimate": true)";
        if (is_outside(trial)) row.marks += R"(, "tutti_outside": true)";
        row.samples = "[" + row.samples + "]";
        write_text(std::exchange(separator, ",\n") + row_text(row), output);
    }
}

ParameterMembers::ParameterMembers(const std::vector<Parameter>& parameters) {
    for (const Parameter& parameter : parameters) {
        auto& members = members_.emplace_back();
        for (const Value& value : parameter.values)
            members.push_back(to_json(parameter.name) + ": " + to_json(value));
    }
}

std::string ParameterMembers::operator()(const Point& point) const {
    std::string text;
    for (std::size_t k = 0; k < members_.size(); ++k) append_item(text, members_[k].at(point.at(k)));
    return text;
}

void append_item(std::string& list, std::string_view item) {
    list.append(list.empty() ? "" : ", ").append(item);
}

std::string description_members(const Results& results, const CampaignRecord& campaign) {
    std::string size;
    for (const std::int64_t extent : campaign.problem_size) append_item(size, std::to_string(extent));
    // Kernel Tuner compares a size only if the file has one.
    return fmt::format(R"("device_name": {}, "kernel_name": {}, {}"objective_higher_is_better": {})",
                       to_json(campaign.model.name), to_json(results.job.kernel_name),
                       size.empty() ? "" : R"("problem_size": [)" + size + "], ",
                       leading_objective(campaign).maximize);
}

std::string failure_members(const Measurement& failure) {
    return fmt::format(R"("tutti_status": "{}", "tutti_message": {})", name_of(failure.status),
                       to_json(failure.message));
}

std::string objective_name(const CampaignRecord& campaign) {
    const std::string name = leading_objective(campaign).name;
    return name == "time_ms" ? "time" : name;
}

const char* error_string(const Measurement& failure) {
    if (failure.message == "InvalidConfig") return "InvalidConfig";
    const bool compiling =
        failure.status == Status::compile_error || failure.status == Status::compile_timeout;
    return compiling ? "CompilationFailedConfig" : "RuntimeFailedConfig";
}

}  // namespace tutti::detail::exchange
