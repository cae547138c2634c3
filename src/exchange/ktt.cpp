#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "core/error.h"
#include "exchange/formats.h"

namespace tutti::exchange {
namespace {

void read_ktt_header(const Json& header, const Json& first_row, RecordedTable& table) {
    if (!header["Metadata"]["TimeUnit"].is_text()) throw InputError("the file's Metadata has no TimeUnit");
    table.describe(header["Metadata"]["Device"], first_row["KernelName"], {});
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
        for (const Json& kernel : row["ComputationResults"].items) {
            most = std::fmax(most, kernel["CompilationData"][theirs].number());
        }
        result.quantities.emplace_back(ours, most);
    }
}

RecordedRow read_ktt_row(const Json& header, const Json& row, const RecordedTable& table) {
    if (row["KernelName"].text() != table.kernel_name())
        throw InputError("it is for another kernel than the first");
    const double unit_ms = milliseconds_in(header["Metadata"]["TimeUnit"].text(), 1);
    RecordedRow result;
    for (const Json& pair : row["Configuration"].items) {
        result.parameters.emplace_back(pair["Name"].text(), pair["Value"].value());
    }
    Measurement& measurement = result.measurement;
    measurement.status = status_of_ktt(row["Status"].text());
    if (measurement.status != Status::ok) measurement.message = row["Status"].text();
    measurement.time_ms = row["TotalDuration"].number() * unit_ms;
    const auto overhead = [&](const char* name) { return duration_of(row[name], unit_ms); };
    Phases& phases = measurement.phases;
    phases = {overhead("CompilationOverhead"), overhead("DataMovementOverhead"),
              overhead("ValidationOverhead")};
    if (!row["CompilationOverhead"]) {
        const float others = phases.setup_ms + phases.verify_ms + overhead("SearcherOverhead");
        phases.compile_ms = std::max(0.0F, overhead("TotalOverhead") - others);
    }
    read_ktt_resources(row, result);
    return result;
}

}  // namespace

const Format ktt_format{"KTT results", "Results", "Metadata", false, read_ktt_header, read_ktt_row};

}  // namespace tutti::exchange
