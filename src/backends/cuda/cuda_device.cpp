#include "backends/cuda/cuda_device.h"

#include "backends/cuda/cuda_buffer.h"
#include "backends/cuda/cuda_counters.h"
#include "backends/cuda/cuda_module.h"
#include "backends/cuda/cuda_occupancy.h"
#include "backends/cuda/cuda_timer.h"
#include "backends/traits.h"

namespace tutti::detail::cuda {
namespace {

class CudaSequence final : public Sequence {
public:
    CudaSequence(CUstream stream, Timer& timer, const std::vector<Launch>& launches, unsigned repeats)
        : timer_(timer), graph_(stream, launches, repeats), repeats_(repeats) {}

    std::optional<double> run() override {
        const auto span = timer_.time(graph_);
        return span ? std::optional(*span / repeats_) : std::nullopt;
    }

private:
    Timer& timer_;
    Graph graph_;
    unsigned repeats_;
};

/// For a process that a tool watches. Tools make each launch wait for its kernel, which the timer's hold
/// cannot work with, and they would report on every launch of its calibration.
class UntimedSequence final : public Sequence {
public:
    UntimedSequence(CUstream stream, std::vector<Launch> launches)
        : stream_(stream), launches_(std::move(launches)) {}

    std::optional<double> run() override {
        for (const Launch& launch : launches_) {
            auto& module = *static_cast<CudaModule*>(launch.module);
            module.prepare(launch);
            module.enqueue(launch);
        }
        check(driver().cuStreamSynchronize(stream_), "the kernel");
        return std::nullopt;
    }

private:
    CUstream stream_;
    std::vector<Launch> launches_;
};

class CudaDevice final : public Device {
public:
    explicit CudaDevice(const DeviceInfo& info) : context_(info.uuid) {
        check(driver().cuStreamCreate(stream_.place(), CU_STREAM_DEFAULT), "creating a stream");
    }

    std::unique_ptr<Buffer> allocate(const BufferLayout& layout) override {
        return std::make_unique<CudaBuffer>(layout, stream_.get());
    }
    std::unique_ptr<Module> load(const Binary& binary) override {
        return std::make_unique<CudaModule>(binary, stream_.get());
    }
    std::unique_ptr<Sequence> prepare(const std::vector<Launch>& launches, unsigned repeats) override {
        if (!timer_) return std::make_unique<UntimedSequence>(stream_.get(), launches);
        return std::make_unique<CudaSequence>(stream_.get(), *timer_, launches, repeats);
    }
    void use_support(Module& module) override {
        if (!is_under_tool(Backend("cuda"))) timer_ = std::make_unique<Timer>(stream_.get(), module);
    }
    bool first_launch_counts() const override { return true; }

    NamedValues occupancy(const Launch& launch) override { return occupancy_of(launch); }
    bool has_counters() const override { return true; }
    NamedValues count(const std::vector<Launch>& launches, const std::function<void()>& before) override {
        if (!refusal_.empty()) throw NoCounters(refusal_);
        UntimedSequence sequence(stream_.get(), launches);
        const auto settle = [&] {
            before();
            check(driver().cuStreamSynchronize(stream_.get()), "restoring the buffers");
        };
        try {
            if (!counters_) counters_ = open_counters();
            settle();
            sequence.run();  // Leaves the caches as the launch before a timed one does.
            return counters_->count(settle, [&] { sequence.run(); });
        } catch (const NoCounters& refusal) {
            refusal_ = refusal.what();
            throw;
        }
    }
    void stop_counting() override {
        if (counters_) counters_->turn_off();
    }

private:
    PrimaryContext context_;
    Owned<CUstream> stream_{driver().cuStreamDestroy};
    std::unique_ptr<Timer> timer_;
    std::unique_ptr<Counters> counters_;
    std::string refusal_;  ///< CUPTI's, which is not asked twice.
};

class CudaAccelerator final : public Accelerator {
public:
    explicit CudaAccelerator(const DeviceInfo& info) : context_(info.uuid) {}

    std::shared_ptr<void> pin(void* memory, std::size_t bytes) override {
        check(driver().cuMemHostRegister(memory, bytes, CU_MEMHOSTREGISTER_PORTABLE), "pinning a buffer");
        return {memory, driver().cuMemHostUnregister};
    }
    void finish() override { check(driver().cuCtxSynchronize(), "work on the GPU"); }

private:
    PrimaryContext context_;
};

}  // namespace
}  // namespace tutti::detail::cuda

namespace tutti::detail {

std::unique_ptr<Device> open_cuda_device(const DeviceInfo& info) {
    return std::make_unique<cuda::CudaDevice>(info);
}

std::unique_ptr<Accelerator> open_cuda_accelerator(const DeviceInfo& info) {
    return std::make_unique<cuda::CudaAccelerator>(info);
}

}  // namespace tutti::detail
