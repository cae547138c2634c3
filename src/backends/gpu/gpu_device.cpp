#include "backends/gpu/gpu_device.h"

#include "backends/gpu/gpu_buffer.h"
#include "backends/gpu/gpu_module.h"
#include "backends/traits.h"

namespace tutti::detail::gpu {
namespace {

class TimedSequence final : public Sequence {
public:
    TimedSequence(const Driver& api, Stream stream, Timer& timer, const std::vector<Launch>& launches,
                  unsigned repeats)
        : timer_(timer), graph_(api, stream, launches, repeats), repeats_(repeats) {}

    std::optional<double> run() override {
        const auto span = timer_.time(graph_);
        return span ? std::optional(*span / repeats_) : std::nullopt;
    }

private:
    Timer& timer_;
    Graph graph_;
    unsigned repeats_;
};

class UntimedSequence final : public Sequence {
public:
    UntimedSequence(const Driver& api, Stream stream, std::vector<Launch> launches)
        : api_(api), stream_(stream), launches_(std::move(launches)) {}

    std::optional<double> run() override {
        for (const Launch& launch : launches_) {
            auto& module = *static_cast<GpuModule*>(launch.module);
            module.prepare(launch);
            module.enqueue(launch);
        }
        api_.check(api_.wait_for_stream(stream_), "the kernel");
        return std::nullopt;
    }

private:
    const Driver& api_;
    Stream stream_;
    std::vector<Launch> launches_;
};

}  // namespace

GpuDevice::GpuDevice(const Driver& api, Backend backend) : api_(api), backend_(backend) {
    api_.check(api_.create_stream(stream_.place(), default_flags), "creating a stream");
}

std::unique_ptr<Buffer> GpuDevice::allocate(const BufferLayout& layout) {
    return std::make_unique<GpuBuffer>(api_, layout, stream());
}

std::unique_ptr<Sequence> GpuDevice::prepare(const std::vector<Launch>& launches, unsigned repeats) {
    if (!timer_) return prepare_untimed(launches);
    return std::make_unique<TimedSequence>(api_, stream(), *timer_, launches, repeats);
}

std::unique_ptr<Sequence> GpuDevice::prepare_untimed(const std::vector<Launch>& launches) const {
    return std::make_unique<UntimedSequence>(api_, stream(), launches);
}

void GpuDevice::use_support(Module& module) {
    if (!is_under_tool(backend_)) timer_ = std::make_unique<Timer>(api_, stream(), module);
}

}  // namespace tutti::detail::gpu
