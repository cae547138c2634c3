#include "backends/opencl/opencl_guest.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "backends/opencl/opencl_module.h"

namespace tutti::detail::opencl {
namespace {

class OpenclGuest final : public Guest {
public:
    explicit OpenclGuest(cl_command_queue queue)
        : device_(query<cl_device_id>(clGetCommandQueueInfo, queue, CL_QUEUE_DEVICE)) {
        auto* context = query<cl_context>(clGetCommandQueueInfo, queue, CL_QUEUE_CONTEXT);
        check(clRetainContext(context), "keeping the queue's context");
        context_.reset(context);
        static const std::vector<FoundDevice> devices = find_devices();
        const auto found = std::ranges::find(devices, device_, &FoundDevice::id);
        if (found == devices.end()) throw InputError("the queue is of a sub-device, which is not supported");
        info_ = found->info;
    }

    const DeviceInfo& device() const override { return info_; }

    void load(const Binary& binary) override {
        module_ = std::make_unique<OpenclModule>(context_.get(), device_, binary);
    }

    void add_launch(Launch launch) override {
        stand_in_for_buffers(launch);
        ranges_.push_back(module_->bind(launch));
    }

    void enqueue(void* queue, std::size_t launch, std::span<void*> values) override {
        const Range& range = ranges_[launch];
        for (cl_uint k = 0; k < values.size(); ++k) {
            if (values[k] != nullptr)
                check(clSetKernelArg(range.kernel.get(), k, range.sizes[k], values[k]), "an argument");
        }
        range.enqueue(static_cast<cl_command_queue>(queue), nullptr);
    }

    void copy(void* queue, Handle to, Handle from, std::size_t bytes) override {
        check(clEnqueueCopyBuffer(static_cast<cl_command_queue>(queue), std::bit_cast<cl_mem>(from),
                                  std::bit_cast<cl_mem>(to), 0, 0, bytes, 0, nullptr, nullptr),
              "a copy");
    }

    Handle allocate(std::size_t bytes, std::string_view contents) override {
        const cl_mem_flags flags = CL_MEM_READ_WRITE | (contents.empty() ? 0 : CL_MEM_COPY_HOST_PTR);
        void* source = contents.empty() ? nullptr : const_cast<char*>(contents.data());
        allocations_.push_back(
            create<Memory>("allocating a buffer", clCreateBuffer, context_.get(), flags, bytes, source));
        return std::bit_cast<Handle>(allocations_.back().get());
    }

    std::string fault_in(Handle array, std::size_t bytes, std::size_t /*alignment*/) const override {
        auto* memory = std::bit_cast<cl_mem>(array);
        if (query<cl_context>(clGetMemObjectInfo, memory, CL_MEM_CONTEXT) != context_.get())
            return "is of another context";
        const auto size = query<std::size_t>(clGetMemObjectInfo, memory, CL_MEM_SIZE);
        return size >= bytes ? "" : fmt::format("has {} bytes, but needs {}", size, bytes);
    }

    void keep_order(void* queue) override {
        auto* own = static_cast<cl_command_queue>(queue);
        const auto properties =
            query<cl_command_queue_properties>(clGetCommandQueueInfo, own, CL_QUEUE_PROPERTIES);
        if ((properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) != 0)
            check(clEnqueueBarrierWithWaitList(own, 0, nullptr, nullptr), "a barrier");
    }

private:
    cl_device_id device_;
    Context context_;
    DeviceInfo info_;
    std::unique_ptr<OpenclModule> module_;
    std::vector<Range> ranges_;
    std::vector<Memory> allocations_;
};

}  // namespace
}  // namespace tutti::detail::opencl

namespace tutti::detail {

std::unique_ptr<Guest> open_opencl_guest(void* queue) {
    if (queue == nullptr) throw InputError("OpenCL needs a queue, and this one is null");
    return std::make_unique<opencl::OpenclGuest>(static_cast<cl_command_queue>(queue));
}

}  // namespace tutti::detail
