#pragma once

#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "store/results.h"

namespace tutti::detail::exchange {

/// How often a configuration was given again.
struct Repeats {
    std::uint64_t total = 0;
    std::uint64_t disputed = 0;  ///< It was valid one time and failed another.
};

/// Adds to a campaign, and keeps each value, metric and configuration in it once.
class CampaignBuilder {
public:
    explicit CampaignBuilder(Campaign& campaign);

    /// Each gives a position in its list, and appends what is new.
    std::uint32_t position_of(std::size_t parameter, const Value& value);
    std::size_t position_of_metric(const std::string& name);

    /// Of two results for one configuration, the first failure stands, or else the first: keeping the faster
    /// would reward luck. An estimate yields to any measurement.
    void add(Trial trial);
    const Repeats& repeats() const { return repeats_; }

private:
    struct ByPoint {
        const std::vector<Trial>* trials;
        std::size_t operator()(std::size_t row) const { return PointHash{}((*trials)[row].point); }
        bool operator()(std::size_t a, std::size_t b) const {
            return (*trials)[a].point == (*trials)[b].point;
        }
    };

    Campaign& campaign_;
    std::vector<std::unordered_map<Value, std::uint32_t>> positions_;
    std::unordered_set<std::size_t, ByPoint, ByPoint> rows_;
    Repeats repeats_;
};

/// Whether only the later failure bars its configuration in every campaign, so that it must not be lost.
inline bool outweighs(const Trial& later, const Trial& earlier) {
    return find_value(later.measurement.extras, "sometimes_wrong") != nullptr &&
           find_value(earlier.measurement.extras, "sometimes_wrong") == nullptr;
}

/// For a change to the rows that their count does not show.
inline void outdate_finals(Campaign& campaign) {
    campaign.leaders.trials_seen = campaign.portability.trials_seen = 0;
}

/// Warns of what became of repeats, if there were any.
void warn_of(const Repeats& repeats, const std::string& path);

}  // namespace tutti::detail::exchange
