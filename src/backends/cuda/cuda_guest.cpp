#include "backends/cuda/cuda_guest.h"

#include <deque>
#include <map>

#include "backends/cuda/cuda_device.h"
#include "backends/cuda/cuda_module.h"
#include "backends/cuda/cuda_tensor_map.h"
#include "backends/gpu/guest_memory.h"

namespace tutti::detail::cuda {
namespace {

/// What only a guest calls.
struct GuestCalls {
    template <class Function>
    static Function find(const char* name, int version) {
        return reinterpret_cast<Function>(driver().entries.require(name, version));
    }
    PFN_cuCtxGetCurrent_v4000 current_context = find<PFN_cuCtxGetCurrent_v4000>("cuCtxGetCurrent", 4000);
    PFN_cuStreamGetCtx_v9020 context_of = find<PFN_cuStreamGetCtx_v9020>("cuStreamGetCtx", 9020);
    PFN_cuThreadExchangeStreamCaptureMode_v10010 exchange_capture_mode =
        find<PFN_cuThreadExchangeStreamCaptureMode_v10010>("cuThreadExchangeStreamCaptureMode", 10010);
};

const GuestCalls& guest_calls() {
    static const GuestCalls calls;
    return calls;
}

/// Makes a context current, and then leaves the application's thread as it was.
class InContext {
public:
    explicit InContext(CUcontext context) {
        if (guest_calls().current_context(&before_) == CUDA_SUCCESS && before_ != context)
            has_switched_ = driver().cuCtxSetCurrent(context) == CUDA_SUCCESS;
    }
    InContext(const InContext&) = delete;
    InContext& operator=(const InContext&) = delete;
    ~InContext() {
        if (has_switched_) driver().cuCtxSetCurrent(before_);
    }

private:
    CUcontext before_ = nullptr;
    bool has_switched_ = false;  ///< If that fails, the next call reports it.
};

/// The same for setting up, which a capture of the application's would otherwise forbid.
class SettingUp {
public:
    explicit SettingUp(CUcontext context) : context_(context) { guest_calls().exchange_capture_mode(&mode_); }
    SettingUp(const SettingUp&) = delete;
    SettingUp& operator=(const SettingUp&) = delete;
    ~SettingUp() { guest_calls().exchange_capture_mode(&mode_); }

private:
    InContext context_;
    CUstreamCaptureMode mode_ = CU_STREAM_CAPTURE_MODE_RELAXED;
};

class CudaGuest final : public Guest {
public:
    explicit CudaGuest(CUstream stream) {
        static const std::vector<DeviceInfo> devices = list_cuda_devices();
        if (stream == nullptr || stream == CU_STREAM_LEGACY || stream == CU_STREAM_PER_THREAD) {
            check(guest_calls().current_context(&context_), "finding the current context");
        } else {
            check(guest_calls().context_of(stream, &context_), "finding the stream's context");
        }
        // As the CUDA runtime does on its first call, and it too keeps that context until the process ends.
        if (context_ == nullptr) check(driver().cuDevicePrimaryCtxRetain(&context_, 0), "creating a context");
        const InContext here(context_);
        CUdevice ordinal = 0;
        check(driver().cuCtxGetDevice(&ordinal), "finding the stream's device");
        info_ = devices.at(ordinal);
    }
    CudaGuest(const CudaGuest&) = delete;
    CudaGuest& operator=(const CudaGuest&) = delete;
    ~CudaGuest() override {
        const SettingUp here(context_);
        allocations_.clear();
        module_.reset();
    }

    const DeviceInfo& device() const override { return info_; }

    void load(const Binary& binary) override {
        const SettingUp here(context_);
        module_ = std::make_unique<CudaModule>(binary, nullptr);
    }

    void add_launch(Launch launch) override {
        const SettingUp here(context_);
        const std::vector<std::size_t> sizes = module_->parameter_sizes(launch);
        std::vector<MapSlot> maps;
        for (std::size_t k = 0; k < launch.arguments.size(); ++k) {
            const LaunchArgument& argument = launch.arguments[k];
            if (argument.tensor_map)
                maps.push_back(
                    {k, argument.name, *argument.tensor_map, !sizes.empty() && sizes[k] == sizeof(Handle)});
        }
        stand_in_for_buffers(launch);
        for (const MapSlot& map : maps) {
            if (!map.is_pointer) launch.arguments[map.position].bytes.resize(sizeof(CUtensorMap));
        }
        module_->prepare(launch);
        launches_.push_back({module_->bind(launch), std::move(maps)});
    }

    void enqueue(void* queue, std::size_t launch, std::span<void*> values) override {
        const InContext here(context_);
        auto& [bound, maps] = launches_[launch];
        addresses_.assign(values.begin(), values.end());
        for (MapSlot& map : maps) {
            std::string& value = bound.values[map.position];
            const Handle array = *static_cast<const Handle*>(values[map.position]);
            if (array != map.array) value = map_value(map, array);
            map.array = array;
            addresses_[map.position] = value.data();
        }
        bound.settings.hStream = static_cast<CUstream>(queue);
        check(driver().cuLaunchKernelEx(&bound.settings, bound.function, addresses_.data(), nullptr),
              "the launch");
    }

    void copy(void* queue, Handle to, Handle from, std::size_t bytes) override {
        const InContext here(context_);
        check(driver().cuMemcpyDtoDAsync(to, from, bytes, static_cast<CUstream>(queue)), "a copy");
    }

    Handle allocate(std::size_t bytes, std::string_view contents) override {
        const SettingUp here(context_);
        return allocations_.emplace_back(common_calls(), bytes, contents).address();
    }

    std::string fault_in(Handle array, std::size_t /*bytes*/, std::size_t alignment) const override {
        return gpu::misalignment(array, alignment);
    }

    Handle symbol(const std::string& name, std::size_t bytes) override {
        const SettingUp here(context_);
        return module_->symbol_address(name, bytes);
    }

    bool is_per_thread(void* queue) const override { return queue == CU_STREAM_PER_THREAD; }

private:
    struct MapSlot {
        std::size_t position;
        std::string name;
        TensorLayout layout;
        bool is_pointer;
        Handle array = 0;  ///< The one that its value describes.
    };

    /// A graph may still point at an earlier descriptor, so none is overwritten.
    std::string map_value(const MapSlot& map, Handle array) {
        std::string bytes = encode_tensor_map(map.name, array, map.layout);
        if (!map.is_pointer) return bytes;
        Handle& copy = uploaded_maps_[bytes];
        if (copy == 0) copy = allocate(bytes.size(), bytes);
        return {reinterpret_cast<const char*>(&copy), sizeof copy};
    }

    CUcontext context_ = nullptr;
    DeviceInfo info_;
    std::unique_ptr<CudaModule> module_;
    std::deque<std::pair<BoundLaunch, std::vector<MapSlot>>> launches_;
    std::deque<gpu::GuestMemory> allocations_;
    std::map<std::string, Handle> uploaded_maps_;
    std::vector<void*> addresses_;
};

}  // namespace
}  // namespace tutti::detail::cuda

namespace tutti::detail {

std::unique_ptr<Guest> open_cuda_guest(void* stream) {
    return std::make_unique<cuda::CudaGuest>(static_cast<CUstream>(stream));
}

}  // namespace tutti::detail
