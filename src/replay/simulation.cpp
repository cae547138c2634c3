#include "replay/simulation.h"

#include <chrono>
#include <thread>

namespace tutti::detail {

struct SimulatedCluster::Node final : Outbox {
    Node(SimulatedCluster& own_cluster, Rank own_rank, const MachineFor& machine_for)
        : cluster(own_cluster), rank(own_rank), worker(rank, machine_for, cluster.timeline_, *this) {}

    void to_coordinator(ToCoordinator message) override {
        cluster.inject(cluster.arrival(rank, last_sent), rank, std::move(message));
    }
    void to_worker(Rank to, ToWorker message) override {
        cluster.nodes_.at(to)->deliver_at(to == rank ? cluster.now() : cluster.arrival(rank, last_sent),
                                          std::move(message));
    }
    void deliver_at(double time, ToWorker message) {
        if (time == never) return;
        cluster.timeline_.at(
            time, [this, held = std::move(message)]() mutable { worker.deliver(std::move(held)); });
    }

    SimulatedCluster& cluster;
    Rank rank;
    ModelWorker worker;
    double last_sent = 0;
    double last_received = 0;
};

SimulatedCluster::SimulatedCluster(Rank ranks, const MachineFor& machine_for) {
    for (Rank rank = 0; rank < ranks; ++rank)
        nodes_.push_back(std::make_unique<Node>(*this, rank, machine_for));
}

SimulatedCluster::~SimulatedCluster() = default;

double SimulatedCluster::arrival(Rank rank, double& previous) const {
    return previous = std::max(previous, now() + (delay ? delay(rank) : 0));
}

void SimulatedCluster::inject(double time, Rank from, ToCoordinator message) {
    if (time == never) return;
    timeline_.at(time, [this, from, held = std::move(message)]() mutable {
        inbox_.push_back({from, std::move(held)});
    });
}

void SimulatedCluster::send(Rank rank, ToWorker message) {
    Node& node = *nodes_.at(rank);
    node.deliver_at(arrival(rank, node.last_received), std::move(message));
}

void SimulatedCluster::broadcast(const ToWorker& message) {
    for (Rank rank = 0; rank < ranks(); ++rank) send(rank, message);
}

std::optional<Incoming> SimulatedCluster::receive(double deadline) {
    if (outside != nullptr && ++receives_ % 4 == 0) {
        if (auto real = outside->receive(-never)) return real;
    }
    while (inbox_.empty() && timeline_.next() != never && timeline_.next() <= std::max(deadline, now())) {
        timeline_.run_next();
    }
    if (inbox_.empty()) {
        if (deadline != never) timeline_.move_to(deadline);
        return std::nullopt;
    }
    Incoming incoming = std::move(inbox_.front());
    inbox_.pop_front();
    return incoming;
}

void SimulatedCluster::pause() { std::this_thread::sleep_for(std::chrono::microseconds(200)); }

}  // namespace tutti::detail
