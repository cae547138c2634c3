#include "backends/cuda/cuda_timer.h"

#include <algorithm>
#include <atomic>

#include "backends/cuda/cuda_module.h"
#include "backends/support_program.h"
#include "core/statistics.h"

namespace tutti::detail::cuda {
namespace {

void enqueue_launch(const Launch& launch) { static_cast<CudaModule*>(launch.module)->enqueue(launch); }

}  // namespace

Graph::Graph(CUstream stream, const std::vector<Launch>& launches, unsigned repeats) {
    for (const Launch& launch : launches) static_cast<CudaModule*>(launch.module)->prepare(launch);
    Owned<CUgraph> graph{driver().cuGraphDestroy};
    check(driver().cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_RELAXED), "capturing launches");
    try {
        for (unsigned repeat = 0; repeat < repeats; ++repeat) std::ranges::for_each(launches, enqueue_launch);
    } catch (...) {
        // This fails too if the launch spoilt the capture, but it frees the stream either way.
        driver().cuStreamEndCapture(stream, graph.place());
        throw;
    }
    check(driver().cuStreamEndCapture(stream, graph.place()), "capturing launches");
    check(driver().cuGraphInstantiateWithFlags(executable_.place(), graph.get(), 0), "preparing the launch");
    check(driver().cuGraphUpload(executable_.get(), stream), "preparing the launch");
}

Timer::Timer(CUstream stream, Module& support) : stream_(stream), support_(support) {
    check(driver().cuMemHostAlloc(flags_.place(), 2 * sizeof(unsigned), CU_MEMHOSTALLOC_DEVICEMAP),
          "allocating flags");
    check(driver().cuEventCreate(start_.place(), CU_EVENT_DEFAULT), "creating an event");
    // Sleeping leaves the core to the compilers.
    check(driver().cuEventCreate(stop_.place(), CU_EVENT_BLOCKING_SYNC), "creating an event");
    event_cost_ms_ = measure_event_cost();
}

std::optional<double> Timer::time(const Graph& graph) {
    auto* flags = static_cast<unsigned*>(flags_.get());
    const std::atomic_ref<unsigned> released(flags[0]);
    const std::atomic_ref<unsigned> gave_up(flags[1]);
    released = 0;
    gave_up = 0;
    // With unified addressing, the device reaches mapped memory at the host's address.
    const std::string address(reinterpret_cast<const char*>(flags_.place()), sizeof(void*));
    enqueue_launch({.module = &support_, .entry = support_hold, .arguments = {{.bytes = address}}});
    check(driver().cuEventRecord(start_.get(), stream_), "recording an event");
    check(driver().cuGraphLaunch(graph.get(), stream_), "the launch");
    check(driver().cuEventRecord(stop_.get(), stream_), "the kernel");
    released = 1;
    check(driver().cuEventSynchronize(stop_.get()), "the kernel");
    float span = 0;
    check(driver().cuEventElapsedTime(&span, start_.get(), stop_.get()), "reading the time");
    if (gave_up != 0) return std::nullopt;
    constexpr double shortest_launch_ms = 5e-4;
    return std::max(span - event_cost_ms_, shortest_launch_ms);
}

/// The intercept of the line through the spans of few and of many empty launches.
double Timer::measure_event_cost() {
    const auto span_of = [&](unsigned launches) {
        const Graph graph(stream_, {{.module = &support_, .entry = support_idle}}, launches);
        std::vector<float> spans;
        for (int sample = 0; sample < 15; ++sample) {
            if (const auto span = time(graph)) spans.push_back(static_cast<float>(*span));
        }
        return spans.empty() ? 0.0 : estimate(spans).median;
    };
    constexpr unsigned many = 17;
    const double one = span_of(1);
    return std::clamp(one - (span_of(many) - one) / (many - 1), 0.0, one);
}

}  // namespace tutti::detail::cuda
