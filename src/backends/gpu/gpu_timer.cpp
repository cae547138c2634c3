#include "backends/gpu/gpu_timer.h"

#include <algorithm>
#include <atomic>

#include "backends/gpu/gpu_module.h"
#include "backends/support_program.h"
#include "core/statistics.h"

namespace tutti::detail::gpu {
namespace {

void enqueue_launch(const Launch& launch) { static_cast<GpuModule*>(launch.module)->enqueue(launch); }

}  // namespace

Graph::Graph(const Driver& api, Stream stream, const std::vector<Launch>& launches, unsigned repeats)
    : executable_(api.destroy_executable) {
    for (const Launch& launch : launches) static_cast<GpuModule*>(launch.module)->prepare(launch);
    Owned<void*> graph{api.destroy_graph};
    api.check(api.begin_capture(stream, relaxed_capture), "capturing launches");
    try {
        for (unsigned repeat = 0; repeat < repeats; ++repeat) std::ranges::for_each(launches, enqueue_launch);
    } catch (...) {
        // This fails too if the launch spoilt the capture, but it frees the stream either way.
        api.end_capture(stream, graph.place());
        throw;
    }
    api.check(api.end_capture(stream, graph.place()), "capturing launches");
    api.check(api.instantiate_graph(executable_.place(), graph.get(), 0), "preparing the launch");
    api.check(api.upload_graph(executable_.get(), stream), "preparing the launch");
}

Timer::Timer(const Driver& api, Stream stream, Module& support)
    : api_(api), stream_(stream), support_(support) {
    api_.check(api_.allocate_on_host(flags_.place(), 2 * sizeof(unsigned), api_.shared_with_device),
               "allocating flags");
    api_.check(api_.create_event(start_.place(), default_flags), "creating an event");
    // Sleeping leaves the core to the compilers.
    api_.check(api_.create_event(stop_.place(), blocking_event), "creating an event");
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
    api_.check(api_.record_event(start_.get(), stream_), "recording an event");
    api_.check(api_.launch_graph(graph.get(), stream_), "the launch");
    api_.check(api_.record_event(stop_.get(), stream_), "the kernel");
    released = 1;
    api_.check(api_.wait_for_event(stop_.get()), "the kernel");
    float span = 0;
    api_.check(api_.time_between(&span, start_.get(), stop_.get()), "reading the time");
    if (gave_up != 0) return std::nullopt;
    constexpr double shortest_launch_ms = 5e-4;
    return std::max(span - event_cost_ms_, shortest_launch_ms);
}

/// The intercept of the line through the spans of few and of many empty launches.
double Timer::measure_event_cost() {
    const auto span_of = [&](unsigned launches) {
        const Graph graph(api_, stream_, {{.module = &support_, .entry = support_idle}}, launches);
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

}  // namespace tutti::detail::gpu
