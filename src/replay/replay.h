#pragma once

#include <memory>

#include "coordinator/plan.h"
#include "replay/model_worker.h"

namespace tutti::detail {

/// Recorded results that stand in for a compiler and devices. Cheap to copy, and safe across threads.
class Replay {
public:
    /// `name` is for messages. Throws InputError if the table has no rows.
    Replay(const Results& table, const std::string& name);

    /// The plan for tuning the table, with its own objectives and default search settings.
    Plan plan() const;
    /// The machines of a job of `ranks` ranks, which take the table's device models in turn.
    MachineFor machines(Rank ranks) const;
    std::size_t models() const;

    /// Tunes at once under a simulated clock, with `in_flight` trials under way for each model. The trials
    /// of the result are in order of evaluation, and their finished_s is simulated time.
    Results simulate(const SearchSettings& search, std::vector<std::shared_ptr<const Results>> priors = {},
                     std::uint32_t in_flight = 1) const;

    /// Puts the table into the job, for ranks that cannot read its file.
    void pack_into(Job& job, Rank ranks) const;
    /// The machines of a job that `pack_into` has filled. They sleep the recorded durations over `speed`.
    static MachineFor packed_machines(double speed);

private:
    struct Table;
    explicit Replay(std::shared_ptr<const Table> table) : table_(std::move(table)) {}

    std::shared_ptr<const Table> table_;
};

/// Makes a replay's plan fit for a SimulatedCluster: one trial in flight on each device, and no heartbeats.
void prepare_for_simulation(Plan& plan);

}  // namespace tutti::detail
