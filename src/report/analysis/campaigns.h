#pragma once

#include <optional>
#include <string>
#include <unordered_set>
#include <vector>

#include "store/results.h"

namespace tutti::detail {

using Campaigns = std::vector<const Campaign*>;

Campaigns all_campaigns(const Results& results);
/// The names of the extras that any of them has.
std::vector<std::string> extra_names(const Campaigns& campaigns);

/// The values of the listed constants, which tell a job's problems apart.
NamedValues problem_of(const CampaignRecord& campaign);
/// "4096x4096"
std::string size_text(const CampaignRecord& campaign);
/// "width=1024", or "size 4096x4096" where no constant is listed.
std::string problem_text(const CampaignRecord& campaign);
bool same_problem(const CampaignRecord& a, const CampaignRecord& b);
/// The campaigns of each problem, in order of first appearance.
std::vector<Campaigns> by_problem(const Campaigns& campaigns);
bool same_model(const CampaignRecord& a, const CampaignRecord& b);
std::vector<Campaigns> by_model(const Campaigns& campaigns);

/// "NVIDIA H100 (cuda)"
std::string model_text(const DeviceModel& model);
/// The model and the problem.
std::string title_of(const CampaignRecord& campaign);
/// Of very many parameters, it leaves out those that are off.
std::string configuration_text(const CampaignRecord& campaign, const Point& point);

/// Replayed and imported results, which no final can re-time.
bool is_recorded(const CampaignRecord& campaign);
/// False for a final that only holds audits and failures.
bool was_timed(const Final& final);
/// Whether the final has run, and after the campaign's last trial.
bool is_current(const Campaign& campaign, const Final& final);

/// Finds trials by their configuration. It points into the trials that it is given.
class TrialIndex {
public:
    explicit TrialIndex(const std::vector<Trial>& trials);
    const Trial* find(const Point& point) const;

private:
    struct ByPoint {
        using is_transparent = void;
        static const Point& key(const Point& point) { return point; }
        static const Point& key(const Trial* trial) { return trial->point; }
        std::size_t operator()(const auto& item) const { return PointHash{}(key(item)); }
        bool operator()(const auto& a, const auto& b) const { return key(a) == key(b); }
    };
    std::unordered_set<const Trial*, ByPoint, ByPoint> trials_;
};

/// Carries configurations between campaigns, which may list parameters and values in different orders.
class PointTranslator {
public:
    PointTranslator(const std::vector<Parameter>& from, const std::vector<Parameter>& to);
    /// Nothing if the other campaign has other parameters or lacks one of the values.
    std::optional<Point> operator()(const Point& point) const;

private:
    struct Source {
        std::size_t parameter = 0;
        std::vector<std::optional<std::uint32_t>> positions;
    };
    std::vector<Source> sources_;
    bool same_names_ = true;
};

}  // namespace tutti::detail
