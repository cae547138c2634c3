#include "coordinator/campaign/retries.h"

#include <algorithm>
#include <array>
#include <charconv>

#include "coordinator/final/verdicts.h"
#include "coordinator/plan_rules.h"

namespace tutti::detail {
namespace {

constexpr std::string_view request_prefix = "retry ";

std::string request_note(Status status) { return std::string(request_prefix).append(name_of(status)); }

struct TimeLimit {
    const char* key;
    double MeasureSettings::*seconds;
};
constexpr TimeLimit compile_limit{"compile_timeout", &MeasureSettings::compile_timeout};
constexpr TimeLimit run_limit{"run_timeout", &MeasureSettings::run_timeout};
constexpr TimeLimit reference_limit{"reference_timeout", &MeasureSettings::reference_timeout};

bool has_timed_out(const Measurement& measurement) {
    return measurement.status == Status::timeout || measurement.status == Status::compile_timeout;
}

/// The 30 of "the launch did not end within 30 s". NaN for a message that ends otherwise.
double seconds_in_message(std::string_view message) {
    double seconds = not_measured;
    if (!message.ends_with(" s")) return seconds;
    message.remove_suffix(2);
    message.remove_prefix(message.rfind(' ') + 1);
    const auto parsed = std::from_chars(message.data(), message.data() + message.size(), seconds);
    return parsed.ec == std::errc{} ? seconds : not_measured;
}

bool is_limit_raised(const Measurement& stored, const MeasureSettings& today) {
    if (!has_timed_out(stored)) return false;
    for (const TimeLimit& limit : std::array{compile_limit, run_limit, reference_limit}) {
        if (const auto then = measured_quantity(stored, limit.key)) return *then < today.*limit.seconds;
    }
    // Results of format 1 have no extras.
    const TimeLimit& limit = stored.status == Status::timeout ? run_limit : compile_limit;
    return seconds_in_message(stored.message) < today.*limit.seconds;
}

double latest_result(const Campaign& campaign) {
    double latest = 0;
    for (const auto* trials : {&campaign.trials, &campaign.leaders.entries, &campaign.portability.entries}) {
        for (const Trial& trial : *trials) latest = std::max(latest, trial.finished_s);
    }
    return latest;
}

}  // namespace

Retries::Retries(const Plan& plan, const Campaign& earlier, bool continues_a_run) : plan_(plan) {
    for (const Status status : plan.job.search.retry) {
        const Value* begun = continues_a_run ? find_value(earlier.info.notes, request_note(status)) : nullptr;
        requested_until_[status] = begun != nullptr ? to_number(*begun).value_or(0) : latest_result(earlier);
    }
}

bool Retries::is_due(const Trial& stored) const {
    const Measurement& measurement = stored.measurement;
    if (!retries_failures(plan_)) return false;
    if (measurement.status == Status::ok) return measurement.estimate && !screens_losers(plan_.job);
    // One that is right only sometimes would pass sooner or later.
    if (is_sometimes_wrong(measurement) || is_ban(measurement)) return false;
    const auto request = requested_until_.find(measurement.status);
    if (request != requested_until_.end() && stored.finished_s <= request->second) return true;
    return is_limit_raised(measurement, plan_.job.measure);
}

void Retries::write_to(NamedValues& notes) const {
    std::erase_if(notes, [](const auto& note) { return note.first.starts_with(request_prefix); });
    for (const auto& [status, until] : requested_until_) notes.emplace_back(request_note(status), until);
}

void note_limit(Measurement& measurement, const MeasureSettings& limits) {
    if (!has_timed_out(measurement)) return;
    const bool is_slow_helper = limits.reference_timeout != limits.run_timeout &&
                                seconds_in_message(measurement.message) == limits.reference_timeout;
    const TimeLimit& device_limit = is_slow_helper ? reference_limit : run_limit;
    const TimeLimit& limit = measurement.status == Status::timeout ? device_limit : compile_limit;
    set_value(measurement.extras, limit.key, limits.*limit.seconds);
}

}  // namespace tutti::detail
