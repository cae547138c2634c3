#include "coordinator/final/verdicts.h"

#include <algorithm>

#include "report/analysis/ranking.h"

namespace tutti::detail {

bool is_misbehaviour(Status status) {
    return status == Status::wrong_result || status == Status::out_of_bounds || status == Status::crash;
}

bool is_sometimes_wrong(const Measurement& measurement) {
    return measurement.status != Status::ok && measured_quantity(measurement, sometimes_wrong_extra) == 1.0;
}

bool is_ban(const Measurement& measurement) { return find_value(measurement.extras, ban_extra) != nullptr; }

const Trial* failure_in_finals(const Campaign& stored, const Point& point) {
    for (const Final* final : {&stored.leaders, &stored.portability}) {
        for (const Trial& entry : final->entries) {
            if (entry.measurement.status != Status::ok && entry.point == point) return &entry;
        }
    }
    return nullptr;
}

NamedValues passed_audits(const Final& final, const Point& point) {
    NamedValues passed;
    const auto entry = std::ranges::find(final.entries, point, &Trial::point);
    if (entry == final.entries.end() || entry->measurement.status != Status::ok) return passed;
    for (const char* name : {audited_extra, sanitized_extra}) {
        if (const Value* value = find_value(entry->measurement.extras, name))
            passed.emplace_back(name, *value);
    }
    return passed;
}

NamedValues passed_audits(const Campaign& stored, const Point& point) {
    NamedValues passed = passed_audits(stored.portability, point);
    for (const auto& [name, value] : passed_audits(stored.leaders, point)) set_value(passed, name, value);
    return passed;
}

std::optional<Task::Kind> missing_audit(const Job& job, const NamedValues& passed) {
    if (find_value(passed, audited_extra) == nullptr) return Task::Kind::audit;
    if (job.verify.sanitize && find_value(passed, sanitized_extra) == nullptr) return Task::Kind::sanitize;
    return std::nullopt;
}

std::optional<Point> crowned_in(const Campaign& campaign) {
    const Ranking ranking = rank(campaign);
    if (ranking.winner() == nullptr) return std::nullopt;
    return ranking.winner()->trial->point;
}

}  // namespace tutti::detail
