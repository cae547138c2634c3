#pragma once

#include <string>
#include <vector>

#include "exchange/campaign_builder.h"
#include "exchange/import.h"
#include "exchange/json_stream.h"

namespace tutti::detail::exchange {

inline constexpr const char* time_is_minimised = "its objective is time, which --maximize cannot apply to";

/// One result, in terms that all the formats share. Times are in milliseconds.
struct RecordedRow {
    NamedValues parameters;
    Measurement measurement;
    std::vector<std::pair<std::string, double>> quantities;
    bool outside = false;
};

/// Collects another tuner's results as one campaign on one device.
class RecordedTable {
public:
    RecordedTable() : builder_(campaign_) {}

    /// Fixes the order of parameters and of their values. Without it, the rows tell them.
    void declare(const std::vector<Parameter>& parameters);
    void add(RecordedRow row);
    /// `direction` is a boolean, true to maximise, where the file has one.
    void set_objective(const std::string& name, const Json& direction);
    /// The names of the device and kernel, and the problem's size, where the file has them.
    void describe(const Json& device, const Json& kernel, const Json& problem_size);

    const CampaignRecord& info() const { return campaign_.info; }
    const std::string& kernel_name() const { return kernel_name_; }
    /// `format` is the format's name. The table is spent afterwards.
    Results finish(const std::string& path, const std::string& format, const Direction& direction);

private:
    Point point_of(const NamedValues& values);
    void sort_values();
    void settle_objective(const std::string& path, const Direction& direction);

    Campaign campaign_;
    CampaignBuilder builder_;
    std::string kernel_name_;
    bool declared_ = false;
    bool direction_known_ = true;
    double clock_s_ = 0;
};

/// How many milliseconds a unit is; `otherwise` for no name.
double milliseconds_in(std::string unit, double otherwise);
/// 0 where the file has no duration.
float duration_of(const Json& number, double unit_ms = 1);
std::vector<float> samples_of(const Json& list, double unit_ms = 1);
/// Whether a time or an objective's value is one of Kernel Tuner's error strings.
bool is_error_text(const Json& value);
/// What one of Kernel Tuner's error strings means.
Status status_of_error(const std::string& error);
/// Takes what tutti's own export adds to a row: its marks, and a failure's exact status and message.
void read_own_members(const Json& row, RecordedRow& result);

}  // namespace tutti::detail::exchange
