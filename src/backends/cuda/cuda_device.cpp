#include "backends/cuda/cuda_device.h"

#include "backends/cuda/cuda_counters.h"
#include "backends/cuda/cuda_module.h"
#include "backends/cuda/cuda_occupancy.h"
#include "backends/cuda/cuda_texture.h"
#include "backends/gpu/gpu_device.h"

namespace tutti::detail::cuda {
namespace {

/// The context is the first base, so that it outlasts the stream.
class CudaDevice final : private PrimaryContext, public gpu::GpuDevice {
public:
    explicit CudaDevice(const DeviceInfo& info)
        : PrimaryContext(info.uuid), GpuDevice(common_calls(), Backend("cuda")) {}

    std::unique_ptr<Buffer> allocate(const BufferLayout& layout) override {
        if (layout.texture) return std::make_unique<CudaTexture>(layout, *layout.texture, stream());
        return GpuDevice::allocate(layout);
    }
    std::unique_ptr<Module> load(const Binary& binary) override {
        return std::make_unique<CudaModule>(binary, stream());
    }

    NamedValues occupancy(const Launch& launch) override { return occupancy_of(launch); }
    bool has_counters() const override { return true; }
    NamedValues count(const std::vector<Launch>& launches, const std::function<void()>& before) override {
        if (!refusal_.empty()) throw NoCounters(refusal_);
        const std::unique_ptr<Sequence> sequence = prepare_untimed(launches);
        const auto settle = [&] {
            before();
            check(driver().cuStreamSynchronize(static_cast<CUstream>(stream())), "restoring the buffers");
        };
        try {
            if (!counters_) counters_ = open_counters();
            settle();
            sequence->run();  // Leaves the caches as the launch before a timed one does.
            return counters_->count(settle, [&] { sequence->run(); });
        } catch (const NoCounters& refusal) {
            refusal_ = refusal.what();
            throw;
        }
    }
    void stop_counting() override {
        if (counters_) counters_->turn_off();
    }

private:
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
