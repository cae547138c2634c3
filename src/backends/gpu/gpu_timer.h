#pragma once

#include "backends/gpu/gpu_driver.h"

namespace tutti::detail::gpu {

/// Launches captured as a graph, which the device runs back to back without the host.
class Graph {
public:
    Graph(const Driver& api, Stream stream, const std::vector<Launch>& launches, unsigned repeats);
    void* get() const { return executable_.get(); }

private:
    Owned<void*> executable_;
};

/// Times graphs between two events. A kernel holds the stream until all three are queued, so that no delay of
/// the host falls into the span; what the events themselves cost is measured once and taken off.
class Timer {
public:
    Timer(const Driver& api, Stream stream, Module& support);

    /// Milliseconds; nothing if the host was so late that the hold gave up.
    std::optional<double> time(const Graph& graph);

private:
    double measure_event_cost();

    const Driver& api_;
    Stream stream_;
    Module& support_;
    Owned<void*> flags_{api_.free_on_host};
    Owned<Event> start_{api_.destroy_event};
    Owned<Event> stop_{api_.destroy_event};
    double event_cost_ms_ = 0;
};

}  // namespace tutti::detail::gpu
