#pragma once

#include "coordinator/plan.h"

namespace tutti::detail {

/// Decides which of a campaign's stored failures are measured again: those that the job asks for, and those
/// that ran into a limit that is higher now. So are estimates, once the job no longer screens.
///
/// A request covers what was stored when it was first made, and lasts until a run ends by itself. So a job
/// that is stopped and requeued many times retries each failure once.
class Retries {
public:
    Retries(const Plan& plan, const Campaign& earlier, bool continues_a_run);

    /// For a row of the search or an entry of a final.
    bool is_due(const Trial& stored) const;
    /// Replaces the requests in a campaign's notes with those of this run.
    void write_to(NamedValues& notes) const;

private:
    const Plan& plan_;
    std::map<Status, double> requested_until_;  ///< On the tuning clock.
};

/// Gives a measurement that timed out the limit that it ran into, as an extra with the name of its key.
void note_limit(Measurement& measurement, const MeasureSettings& limits);

}  // namespace tutti::detail
