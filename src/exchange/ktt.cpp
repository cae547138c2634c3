#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "core/error.h"
#include "exchange/formats.h"

namespace tutti::detail::exchange {
namespace {

void read_ktt_header(const Json& header, const Json& first_row, RecordedTable& table) {
    if (!member(header, "Metadata", "TimeUnit").is_string())
        throw InputError("the file's Metadata has no TimeUnit");
    table.describe(member(header, "Metadata", "Device"), member(first_row, "KernelName"), {});
}

Status status_of_ktt(const std::string& status) {
    if (status == "Ok") return Status::ok;
    if (status == "CompilationFailed") return Status::compile_error;
    if (status == "ValidationFailed") return Status::wrong_result;
    if (status == "ComputationFailed" || status == "DeviceLimitsExceeded") return Status::launch_error;
    throw InputError(fmt::format("unknown Status '{}'", status));
}

/// The most that any kernel of the result uses. KTT names memory as OpenCL does.
void read_ktt_resources(const Json& row, RecordedRow& result) {
    for (const auto& [ours, theirs] : {std::pair("registers", "RegistersCount"),
                                       {"spill_bytes", "PrivateMemorySize"},
                                       {"shared_bytes", "LocalMemorySize"}}) {
        double most = not_measured;
        for (const Json& kernel : items_of(member(row, "ComputationResults"))) {
            most = std::fmax(most, number_of(member(kernel, "CompilationData", theirs)));
        }
        result.quantities.emplace_back(ours, most);
    }
}

RecordedRow read_ktt_row(const Json& header, const Json& row, const RecordedTable& table) {
    if (text_of(member(row, "KernelName")) != table.kernel_name())
        throw InputError("it is for another kernel than the first");
    const double unit_ms = milliseconds_in(text_of(member(header, "Metadata", "TimeUnit")), 1);
    RecordedRow result;
    for (const Json& pair : items_of(member(row, "Configuration"))) {
        result.parameters.emplace_back(text_of(member(pair, "Name")), value_of(member(pair, "Value")));
    }
    Measurement& measurement = result.measurement;
    measurement.status = status_of_ktt(text_of(member(row, "Status")));
    if (measurement.status != Status::ok) measurement.message = text_of(member(row, "Status"));
    measurement.time_ms = number_of(member(row, "TotalDuration")) * unit_ms;
    const auto overhead = [&](const char* name) { return duration_of(member(row, name), unit_ms); };
    Phases& phases = measurement.phases;
    phases = {overhead("CompilationOverhead"), overhead("DataMovementOverhead"),
              overhead("ValidationOverhead")};
    if (!has_member(row, "CompilationOverhead")) {
        const float others = phases.setup_ms + phases.verify_ms + overhead("SearcherOverhead");
        phases.compile_ms = std::max(0.0F, overhead("TotalOverhead") - others);
    }
    read_ktt_resources(row, result);
    return result;
}

}  // namespace

const Format ktt_format{"KTT results", "Results", "Metadata", false, read_ktt_header, read_ktt_row};

}  // namespace tutti::detail::exchange
