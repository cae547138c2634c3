#pragma once

#include <cstdio>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "store/results.h"

namespace tutti::detail::exchange {

/// A trial as other tuners should see it, who know of no finals and no drift.
struct ExportedRow {
    const Point& point;
    const Measurement& verdict;  ///< The failure, if a final found one.
    const Phases& phases;
    double time_ms = not_measured;
    std::string samples;     ///< A JSON list.
    NamedValues quantities;  ///< Those that have a value, but time; and its extras.
    std::string marks;       ///< A member for each of its marks, each after a comma.

    bool failed() const { return verdict.status != Status::ok; }
};

/// Writes what `row_text` makes of each trial, with a comma and a line break between them.
void write_rows(const Campaign& campaign, std::FILE* output,
                const std::function<std::string(const ExportedRow&)>& row_text);
void write_text(std::string_view text, std::FILE* output);

/// `"name": value` for each value of each parameter, so that rows need not quote them again.
class ParameterMembers {
public:
    explicit ParameterMembers(const std::vector<Parameter>& parameters);
    std::string operator()(const Point& point) const;

private:
    std::vector<std::vector<std::string>> members_;
};

/// Appends `item` to a list whose items are set apart by commas.
void append_item(std::string& list, std::string_view item);
/// The members `device_name`, `kernel_name`, `problem_size` and `objective_higher_is_better`.
std::string description_members(const Results& results, const CampaignRecord& campaign);
/// The members that keep a failure's exact status and message.
std::string failure_members(const Measurement& failure);
/// The first objective, as the other tuners name it.
std::string objective_name(const CampaignRecord& campaign);
/// Kernel Tuner's error string for a failure.
const char* error_string(const Measurement& failure);

}  // namespace tutti::detail::exchange
