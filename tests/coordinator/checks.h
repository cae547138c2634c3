#pragma once

#include <gtest/gtest.h>

#include <set>

#include "support/scratch.h"
#include "support/synthetic_job.h"

namespace tutti::detail::testing {

inline bool mentions(const std::string& text, const std::string& part) {
    return text.find(part) != std::string::npos;
}

inline void expect_distinct_trials(const Campaign& campaign, std::size_t count) {
    std::set<Point> points;
    for (const Trial& trial : campaign.trials) points.insert(trial.point);
    EXPECT_EQ(campaign.trials.size(), count);
    EXPECT_EQ(points.size(), count);
}

/// Empty if the campaign lacks it.
inline std::string note_of(const Campaign& campaign, std::string_view name) {
    const Value* note = find_value(campaign.info.notes, name);
    return note == nullptr ? "" : to_text(*note);
}

/// The fastest valid entry of the final.
inline Point winner_of(const Campaign& campaign) {
    const auto time_if_valid = [](const Trial& entry) {
        return entry.measurement.status == Status::ok ? entry.measurement.time_ms : never;
    };
    const auto best = std::ranges::min_element(campaign.leaders.entries, {}, time_if_valid);
    return best == campaign.leaders.entries.end() ? Point{} : best->point;
}

/// Passes everything on to a cluster; tests override what they want to disturb or watch.
struct Tap : Transport {
    explicit Tap(SimulatedCluster& tapped) : cluster(tapped) {}
    Rank ranks() const override { return cluster.ranks(); }
    double now() const override { return cluster.now(); }
    void send(Rank rank, ToWorker message) override { cluster.send(rank, std::move(message)); }
    void broadcast(const ToWorker& message) override { cluster.broadcast(message); }
    void pause() override { cluster.pause(); }
    std::optional<Incoming> receive(double deadline) override {
        if (now() > 3000) throw std::runtime_error("the job hangs");
        return cluster.receive(deadline);
    }

    SimulatedCluster& cluster;
};

}  // namespace tutti::detail::testing
