#pragma once

#include <map>
#include <vector>

#include "coordinator/final/finalists.h"
#include "coordinator/scheduling/leases.h"

namespace tutti::detail {

/// One final: verifies `count` leaders and the other finalists on the extra sizes, then times those that
/// passed against each other. If no leader is left, the next ones come in.
class FinalRound {
public:
    FinalRound(const Job& job, const CampaignRun& campaign, Finalists finalists, std::size_t count);

    std::vector<LeasedTask> take_tasks();
    void give_back(LeasedTask task);
    void record(const LeasedTask& leased, std::uint32_t stored_device, std::vector<Measurement> measurements,
                double now);

    bool has_tasks() const { return !unleased_.empty(); }
    bool is_done() const { return unanswered_ == 0; }
    /// Failed ones too.
    std::vector<Trial> entries() const;

private:
    void admit(Index index);
    void admit_next_leaders();
    bool has_leader_left() const;
    void add_task(Task task, Index index);
    void plan_next_step();
    void record_check(const LeasedTask& leased, std::uint32_t stored_device, Measurement measurement,
                      double now);
    void record_timing(std::uint32_t stored_device, std::vector<Measurement> measurements, double now);
    Trial make_entry(Index index, std::uint32_t stored_device, Measurement measurement, double now) const;

    const Job& job_;
    const CampaignRun& campaign_;
    std::vector<Index> ranked_;
    std::size_t count_;
    std::size_t leaders_admitted_ = 0;  ///< From the front of `ranked_`.
    std::vector<Index> admitted_;       ///< Failed ones leave between steps.
    std::vector<Trial> timed_;
    bool needs_timing_ = false;  ///< One was admitted since the last, and all must be timed together.
    std::map<Index, Trial> failed_;
    std::vector<LeasedTask> unleased_;
    std::size_t unanswered_ = 0;
};

}  // namespace tutti::detail
