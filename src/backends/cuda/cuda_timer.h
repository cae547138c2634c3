#pragma once

#include "backends/cuda/cuda_driver.h"

namespace tutti::detail::cuda {

/// Launches captured as a graph, which the device runs back to back without the host.
class Graph {
public:
    Graph(CUstream stream, const std::vector<Launch>& launches, unsigned repeats);
    CUgraphExec get() const { return executable_.get(); }

private:
    Owned<CUgraphExec> executable_{driver().cuGraphExecDestroy};
};

/// Times graphs between two events. A kernel holds the stream until all three are queued, so that no delay of
/// the host falls into the span; what the events themselves cost is measured once and taken off.
class Timer {
public:
    Timer(CUstream stream, Module& support);

    /// Milliseconds; nothing if the host was so late that the hold gave up.
    std::optional<double> time(const Graph& graph);

private:
    double measure_event_cost();

    CUstream stream_;
    Module& support_;
    Owned<void*> flags_{driver().cuMemFreeHost};
    Owned<CUevent> start_{driver().cuEventDestroy};
    Owned<CUevent> stop_{driver().cuEventDestroy};
    double event_cost_ms_ = 0;
};

}  // namespace tutti::detail::cuda
