#pragma once

#include <map>
#include <vector>

#include "coordinator/final/finalists.h"
#include "coordinator/scheduling/leases.h"

namespace tutti::detail {

/// One final: verifies `count` leaders and the other finalists on the extra sizes, times those that passed
/// against each other, and audits the one that would be crowned. If no leader is left, the next ones come in.
/// What has failed in a stored final stays failed.
class FinalRound {
public:
    struct Setup {
        Final::Kind kind = Final::Kind::leaders;
        Finalists finalists;
        std::size_t count = 0;
        bool is_timed = true;        ///< If not, rows of the search stand in for timings, and it only audits.
        bool keeps_timings = false;  ///< It goes on from the stored final of its kind.
        std::optional<Index> choice;  ///< Whom a portability round audits.
    };
    FinalRound(const Job& job, const CampaignRun& campaign, Setup setup);

    /// Plans the next step, if all of the last one is answered.
    void advance();
    std::vector<LeasedTask> take_tasks();
    void give_back(LeasedTask task);
    /// Returns the entries of those that have failed.
    std::vector<std::pair<Index, Trial>> record(const LeasedTask& leased, std::uint32_t stored_device,
                                                std::vector<Measurement> measurements, double now);

    bool has_tasks() const { return !unleased_.empty(); }
    /// Only right after `advance`.
    bool is_done() const { return unanswered_ == 0; }
    /// With the failed entries too.
    Final result() const;

private:
    const Final& stored_final() const;
    void keep_stored_timings();
    void take_up_stored_failures();
    bool is_admitted(Index index) const;
    void admit(Index index);
    void admit_next_leaders();
    bool has_leader_left() const;
    void add_task(Task task, Index index);
    void plan_timing();
    void copy_search_rows();
    std::optional<Index> contender() const;
    std::vector<Index> twins_of(Index index) const;
    void record_pass(Index index, Task::Kind kind, const Measurement& measurement);

    const Job& job_;
    const CampaignRun& campaign_;
    Setup setup_;
    std::size_t leaders_admitted_ = 0;  ///< From the front of the ranked ones.
    std::vector<Index> admitted_;       ///< Failed ones leave between steps.
    std::vector<std::pair<Index, Trial>> timed_;
    bool needs_timing_ = false;  ///< One was admitted since the last, and all must be timed together.
    std::map<Index, Trial> failed_;
    std::map<Index, NamedValues> audits_;  ///< The extras of the audits that each has passed.
    std::vector<LeasedTask> unleased_;
    std::size_t unanswered_ = 0;
};

}  // namespace tutti::detail
