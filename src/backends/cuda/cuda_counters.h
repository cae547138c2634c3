#pragma once

#include <functional>
#include <memory>

#include "core/value.h"

namespace tutti::detail::cuda {

/// The hardware counters of the current context's device. Every call may throw NoCounters.
class Counters {
public:
    virtual ~Counters() = default;
    /// Calls `before` and then `work` once for each pass, and counts what `work` does. Both wait for the
    /// device.
    virtual NamedValues count(const std::function<void()>& before, const std::function<void()>& work) = 0;
    /// They stay on from the first count until this, since turning them on takes 0.2 s.
    virtual void turn_off() = 0;
};

/// Loads CUPTI, and plans the passes.
std::unique_ptr<Counters> open_counters();

}  // namespace tutti::detail::cuda
