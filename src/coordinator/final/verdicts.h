#pragma once

#include <optional>

#include "protocol/messages.h"
#include "store/results.h"

// What stored finals say of a configuration. They are the only memory of audits and bans, so a resume has
// all.

namespace tutti::detail {

inline constexpr const char* audited_extra = "audit_launches";
inline constexpr const char* sanitized_extra = "sanitized";
inline constexpr const char* sometimes_wrong_extra = "sometimes_wrong";
inline constexpr const char* ban_extra = "caught_on";

/// Whether the kernel itself misbehaved, and not its compiler or a limit.
bool is_misbehaviour(Status status);
bool is_sometimes_wrong(const Measurement& measurement);
/// Whether this failed entry stands for a ban from the whole job.
bool is_ban(const Measurement& measurement);

/// The configuration's failed entry in either final, or null. `point` is a stored one, here and below.
const Trial* failure_in_finals(const Campaign& stored, const Point& point);
/// The extras that tell which audits the configuration has passed.
NamedValues passed_audits(const Final& final, const Point& point);
/// The same for both finals.
NamedValues passed_audits(const Campaign& stored, const Point& point);
/// The next audit that a winner with these extras must pass; nothing if it may be crowned.
std::optional<Task::Kind> missing_audit(const Job& job, const NamedValues& passed);

/// Whom `best` names, if anyone.
std::optional<Point> crowned_in(const Campaign& campaign);

}  // namespace tutti::detail
