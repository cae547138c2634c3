#pragma once

#include <memory>

namespace tutti::detail {

/// Seconds on a clock that never goes back. While a SuspensionWatch lives, it also stands still whenever this
/// process is stopped, as by a scheduler's suspend, so that such time counts against no limit.
double steady_seconds();
/// How long it has stood still in all.
double seconds_suspended();

/// Keeps a thread reading the clock, so that a long gap between readings can only be a suspension.
/// A SIGCONT handler would be simpler, but a library may not install one, and a frozen cgroup sends none.
class SuspensionWatch {
public:
    SuspensionWatch();

private:
    std::shared_ptr<void> ticker_;
};

}  // namespace tutti::detail
