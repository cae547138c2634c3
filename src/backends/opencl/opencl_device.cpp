#include "backends/opencl/opencl_device.h"

#include <algorithm>

#include "backends/opencl/opencl_module.h"

namespace tutti::detail::opencl {
namespace {

/// Memory with one address for host and kernels, which a pointer inside an argument needs.
class SharedMemory {
public:
    SharedMemory(cl_context context, cl_device_id device) : context_(context), device_(device) {}

    std::shared_ptr<void> allocate(std::size_t bytes) {
        cl_device_svm_capabilities offered = 0;
        if (clGetDeviceInfo(device_, CL_DEVICE_SVM_CAPABILITIES, sizeof offered, &offered, nullptr) !=
                CL_SUCCESS ||
            offered == 0)
            throw DeviceError(
                Status::launch_error,
                "a pointer inside an argument needs shared virtual memory, which the device lacks");
        constexpr cl_uint widest_vector = 128;
        void* start = clSVMAlloc(context_, CL_MEM_READ_WRITE, bytes, widest_vector);
        if (start == nullptr) throw OutOfMemory("out of shared virtual memory");
        blocks_.push_back(start);
        return {start, [this](void* block) {
                    std::erase(blocks_, block);
                    clSVMFree(context_, block);
                }};
    }

    /// A kernel must be told of memory that it reaches only through pointers.
    void announce_to(cl_kernel kernel) const {
        if (blocks_.empty()) return;
        check(clSetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_SVM_PTRS, blocks_.size() * sizeof(void*),
                                  blocks_.data()),
              "passing pointers");
    }

private:
    cl_context context_;
    cl_device_id device_;
    std::vector<void*> blocks_;
};

class OpenclBuffer final : public Buffer {
public:
    OpenclBuffer(cl_context context, cl_command_queue queue, SharedMemory& shared, const BufferLayout& layout)
        : queue_(queue),
          total_(layout.total),
          offset_(layout.offset),
          shared_(layout.is_pointed_at ? shared.allocate(total_) : nullptr),
          whole_(create<Memory>("allocating a buffer", clCreateBuffer, context,
                                CL_MEM_READ_WRITE | (shared_ ? CL_MEM_USE_HOST_PTR : 0), total_,
                                shared_.get())) {
        // A region cannot be empty. Its one byte then lies in the guard zone.
        const cl_buffer_region region{layout.offset, std::max<std::size_t>(layout.size, 1)};
        if (layout.size == total_) return;
        inner_ = create<Memory>("creating a sub-buffer", clCreateSubBuffer, whole_.get(), CL_MEM_READ_WRITE,
                                CL_BUFFER_CREATE_TYPE_REGION, &region);
    }

    void write(std::string_view bytes) override {
        check(
            clEnqueueWriteBuffer(queue_, whole_.get(), CL_TRUE, 0, total_, bytes.data(), 0, nullptr, nullptr),
            "writing a buffer", Status::crash);
    }
    void read(std::span<char> bytes) override {
        check(
            clEnqueueReadBuffer(queue_, whole_.get(), CL_TRUE, 0, total_, bytes.data(), 0, nullptr, nullptr),
            "reading a buffer", Status::crash);
    }
    void copy_from(Buffer& source) override {
        cl_mem from = static_cast<OpenclBuffer&>(source).whole_.get();
        check(clEnqueueCopyBuffer(queue_, from, whole_.get(), 0, 0, total_, 0, nullptr, nullptr),
              "copying a buffer", Status::crash);
        check(clFinish(queue_), "copying a buffer", Status::crash);
    }
    std::uint64_t address() const override {
        return reinterpret_cast<std::uintptr_t>(shared_.get()) + offset_;
    }
    cl_mem handle(LaunchArgument::Kind kind) const {
        return inner_ && kind == LaunchArgument::Kind::buffer ? inner_.get() : whole_.get();
    }

private:
    cl_command_queue queue_;
    std::size_t total_;
    std::size_t offset_;
    std::shared_ptr<void> shared_;
    Memory whole_;
    Memory inner_;
};

class OpenclSequence final : public Sequence {
public:
    OpenclSequence(cl_command_queue queue, const SharedMemory& shared, const std::vector<Launch>& launches,
                   unsigned repeats)
        : queue_(queue), shared_(shared), repeats_(repeats) {
        for (Launch launch : launches) {
            for (LaunchArgument& argument : launch.arguments) {
                if (argument.buffer == nullptr) continue;
                cl_mem memory = static_cast<OpenclBuffer*>(argument.buffer)->handle(argument.kind);
                argument.bytes.assign(reinterpret_cast<const char*>(&memory), sizeof(cl_mem));
            }
            ranges_.push_back(static_cast<OpenclModule*>(launch.module)->bind(launch));
        }
    }

    /// Adds up the kernels' own spans, since the gaps between them would hold the host's latency.
    std::optional<double> run() override {
        for (const Range& range : ranges_) shared_.announce_to(range.kernel.get());
        std::vector<Event> events;
        for (unsigned repeat = 0; repeat < repeats_; ++repeat) {
            for (const Range& range : ranges_) {
                cl_event event = nullptr;
                range.enqueue(queue_, &event);
                events.emplace_back(event);
            }
        }
        check(clFinish(queue_), "the kernel", Status::crash);
        cl_ulong nanoseconds = 0;
        for (const Event& event : events) {
            check(query<cl_int>(clGetEventInfo, event.get(), CL_EVENT_COMMAND_EXECUTION_STATUS), "the kernel",
                  Status::crash);
            nanoseconds += query<cl_ulong>(clGetEventProfilingInfo, event.get(), CL_PROFILING_COMMAND_END) -
                           query<cl_ulong>(clGetEventProfilingInfo, event.get(), CL_PROFILING_COMMAND_START);
        }
        return static_cast<double>(std::max<cl_ulong>(nanoseconds, 1)) * 1e-6 / repeats_;
    }

private:
    cl_command_queue queue_;
    const SharedMemory& shared_;
    unsigned repeats_;
    std::vector<Range> ranges_;
};

class OpenclDevice final : public Device {
public:
    explicit OpenclDevice(cl_device_id device)
        : device_(device),
          context_(create_context(device)),
          queue_(create<Queue>("creating a queue", clCreateCommandQueue, context_.get(), device,
                               CL_QUEUE_PROFILING_ENABLE)),
          shared_(context_.get(), device) {}

    std::unique_ptr<Buffer> allocate(const BufferLayout& layout) override {
        return std::make_unique<OpenclBuffer>(context_.get(), queue_.get(), shared_, layout);
    }
    std::unique_ptr<Module> load(const Binary& binary) override {
        return std::make_unique<OpenclModule>(context_.get(), device_, binary);
    }
    std::unique_ptr<Sequence> prepare(const std::vector<Launch>& launches, unsigned repeats) override {
        return std::make_unique<OpenclSequence>(queue_.get(), shared_, launches, repeats);
    }

private:
    cl_device_id device_;
    Context context_;
    Queue queue_;
    SharedMemory shared_;
};

}  // namespace
}  // namespace tutti::detail::opencl

namespace tutti::detail {

std::vector<DeviceInfo> list_opencl_devices() {
    std::vector<DeviceInfo> devices;
    for (opencl::FoundDevice& found : opencl::find_devices()) devices.push_back(std::move(found.info));
    return devices;
}

std::unique_ptr<Device> open_opencl_device(const DeviceInfo& info) {
    for (const opencl::FoundDevice& found : opencl::find_devices()) {
        if (found.info.uuid == info.uuid && found.info.toolchain == info.toolchain)
            return std::make_unique<opencl::OpenclDevice>(found.id);
    }
    throw DeviceError(Status::crash, "the OpenCL device is gone");
}

}  // namespace tutti::detail
