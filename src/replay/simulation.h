#pragma once

#include "protocol/transport.h"
#include "replay/model_worker.h"

namespace tutti::detail {

/// Model workers and the network between them, under a clock that jumps from one event to the next.
class SimulatedCluster final : public Transport {
public:
    SimulatedCluster(Rank ranks, const MachineFor& machine_for);
    ~SimulatedCluster() override;

    /// Seconds that a message from this rank's worker, or to it, is under way. Order is kept. Default: none.
    std::function<double(Rank)> delay;
    /// Real events, such as signals, which are looked for now and then.
    Transport* outside = nullptr;

    /// Makes the message come from that rank at that time.
    void inject(double time, Rank from, ToCoordinator message);

    Rank ranks() const override { return static_cast<Rank>(nodes_.size()); }
    double now() const override { return timeline_.now(); }
    void send(Rank rank, ToWorker message) override;
    void broadcast(const ToWorker& message) override;
    std::optional<Incoming> receive(double deadline) override;
    void pause() override;

private:
    struct Node;
    double arrival(Rank rank, double& previous) const;

    Timeline timeline_;
    std::vector<std::unique_ptr<Node>> nodes_;
    std::deque<Incoming> inbox_;
    unsigned receives_ = 0;
};

}  // namespace tutti::detail
