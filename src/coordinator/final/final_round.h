#pragma once

#include "coordinator/final/finalists.h"
#include "coordinator/scheduling/leases.h"

namespace tutti {

/// One final: verifies `count` leaders and the other finalists on the extra sizes, then times those that
/// passed against each other. If no leader is left, the next ones come in.
class FinalRound {
public:
    FinalRound(CampaignRun& campaign, Finalists finalists, std::size_t count, bool checks_extra_sizes);

    std::vector<Leases::Held> take_tasks();
    void give_back(Leases::Held task);
    void record(const Leases::Held& task, std::uint32_t device, std::vector<Measurement> measurements,
                double now);

    bool has_tasks() const { return !unleased_.empty(); }
    bool is_done() const { return unanswered_ == 0; }
    /// Failed ones too.
    std::vector<Trial> entries() const;

private:
    void admit(Index index);
    void admit_leaders();
    void add_task(Task task, Index index);
    void plan_next_step();

    CampaignRun& campaign_;
    std::vector<Index> ranked_;
    std::size_t count_;
    bool checks_extra_sizes_;
    std::size_t leaders_admitted_ = 0;
    std::vector<Index> field_;  ///< Admitted, and not failed.
    std::vector<Trial> timed_;
    bool is_field_timed_ = false;
    std::map<Index, Trial> failed_;
    std::vector<Leases::Held> unleased_;
    std::size_t unanswered_ = 0;
};

}  // namespace tutti
