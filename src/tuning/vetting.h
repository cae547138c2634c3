#pragma once

#include <future>
#include <string>
#include <vector>

#include "coordinator/ranks/binding.h"
#include "tuning/tuning.h"

namespace tutti::detail {

/// Calls TuningSettings::vet for each model of device, on a thread of its own.
class Vetting {
public:
    /// `own` is rank 0's Hello.
    Vetting(const Plan& plan, const Binding& binding, const Hello& own, const TuningSettings& settings);

    bool is_running() const;
    /// Waits, passes its warnings on, and throws what it threw. A second call does nothing.
    void finish();

private:
    std::vector<std::string> warnings_;
    std::future<void> done_;
};

}  // namespace tutti::detail
