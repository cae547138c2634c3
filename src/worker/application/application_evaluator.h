#pragma once

#include <map>
#include <string>

#include "evaluation/request.h"

namespace tutti::detail {

/// Answers a device process's requests for an application. Every run is verified and is a sample, and how
/// many there are follows from how long one takes.
class ApplicationEvaluator {
public:
    /// The job outlives this object.
    ApplicationEvaluator(const Job& job, DeviceInfo device, Announce announce);

    /// A configuration's failure is in its measurement. A fault in the job is an InputError.
    Outcome evaluate(const Request& request);

private:
    struct Series;
    struct RightRuns {
        std::int64_t count = 0;
        double wall_ms = 0;  ///< Of the latest.
    };

    void sample(Series& series);
    void sample_alone(Series& series, double best_ms);
    void sample_in_turns(std::vector<Series>& all);
    void audit(Series& series);
    void conclude(Series& series) const;

    const Job& job_;
    DeviceInfo device_;
    Announce announce_;
    std::map<std::string, RightRuns> right_runs_;  ///< By problem and ApplicationRun::identity.
};

}  // namespace tutti::detail
