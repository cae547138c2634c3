#include "backends/hip/hip_guest.h"

#include "backends/gpu/guest_memory.h"
#include "backends/hip/hip_driver.h"
#include "backends/hip/hip_module.h"

namespace tutti::detail::hip {
namespace {

/// Makes a device current, and then leaves the application's thread as it was.
class OnDevice {
public:
    explicit OnDevice(const DeviceInfo& info) {
        const int device = static_cast<int>(info.ordinal);
        if (driver().current_device(&before_) == 0 && before_ != device)
            has_switched_ = driver().set_device(device) == 0;
        // A capture of the application's would forbid loading and allocating.
        driver().exchange_capture_mode(&mode_);
    }
    OnDevice(const OnDevice&) = delete;
    OnDevice& operator=(const OnDevice&) = delete;
    ~OnDevice() {
        driver().exchange_capture_mode(&mode_);
        if (has_switched_) driver().set_device(before_);
    }

private:
    int before_ = 0;
    int mode_ = gpu::relaxed_capture;
    bool has_switched_ = false;  ///< If that fails, the next call reports it.
};

class HipGuest final : public Guest {
public:
    explicit HipGuest(gpu::Stream stream) {
        static const std::vector<DeviceInfo> devices = list_visible_devices();
        int device = 0;
        const bool is_default = reinterpret_cast<std::uintptr_t>(stream) <= per_thread_stream;
        api_.check(is_default ? api_.current_device(&device) : api_.device_of_stream(stream, &device),
                   "finding the stream's device");
        info_ = devices.at(device);
    }
    HipGuest(const HipGuest&) = delete;
    HipGuest& operator=(const HipGuest&) = delete;
    ~HipGuest() override {
        const OnDevice here(info_);
        allocations_.clear();
        module_.reset();
    }

    const DeviceInfo& device() const override { return info_; }

    void load(const Binary& binary) override {
        const OnDevice here(info_);
        module_ = std::make_unique<HipModule>(binary, nullptr);
    }

    void add_launch(Launch launch) override {
        const OnDevice here(info_);
        stand_in_for_buffers(launch);
        module_->bind(launch);
        launches_.push_back(std::move(launch));
    }

    void enqueue(void* queue, std::size_t launch, std::span<void*> values) override {
        const OnDevice here(info_);
        module_->enqueue_on(queue, launches_[launch], values.data());
    }

    void copy(void* queue, Handle to, Handle from, std::size_t bytes) override {
        const OnDevice here(info_);
        api_.check(api_.copy_on_device(to, from, bytes, queue), "a copy");
    }

    Handle allocate(std::size_t bytes, std::string_view contents) override {
        const OnDevice here(info_);
        return allocations_.emplace_back(api_, bytes, contents).address();
    }

    std::string fault_in(Handle array, std::size_t /*bytes*/, std::size_t alignment) const override {
        return gpu::misalignment(array, alignment);
    }

    Handle symbol(const std::string& name, std::size_t bytes) override {
        const OnDevice here(info_);
        return module_->symbol_address(name, bytes);
    }

    bool is_per_thread(void* queue) const override {
        return reinterpret_cast<std::uintptr_t>(queue) == per_thread_stream;
    }

private:
    const Driver& api_ = driver();
    DeviceInfo info_;
    std::unique_ptr<HipModule> module_;
    std::vector<Launch> launches_;
    std::deque<gpu::GuestMemory> allocations_;
};

}  // namespace

std::unique_ptr<Guest> open_hip_guest(void* stream) { return std::make_unique<HipGuest>(stream); }

}  // namespace tutti::detail::hip
