#include "backends/cuda/cuda_driver.h"

#include <fmt/core.h>

#include <bit>

#include "backends/cuda/cuda_device.h"
#include "backends/nvml.h"

namespace tutti::detail::cuda {
namespace {

struct NoCard : DeviceError {
    using DeviceError::DeviceError;
};

std::string error_text(const Driver& api, CUresult result) {
    const char* name = nullptr;
    const char* meaning = nullptr;
    if (api.cuGetErrorName(result, &name) != CUDA_SUCCESS ||
        api.cuGetErrorString(result, &meaning) != CUDA_SUCCESS) {
        return fmt::format("CUDA error {}", static_cast<int>(result));
    }
    return fmt::format("{} ({})", meaning, name);
}

std::vector<CUdevice> all_devices() {
    int count = 0;
    check(driver().cuDeviceGetCount(&count), "counting devices");
    std::vector<CUdevice> devices(count);
    for (int k = 0; k < count; ++k) check(driver().cuDeviceGet(&devices[k], k), "finding a device");
    return devices;
}

std::string uuid_of(CUdevice device) {
    CUuuid uuid{};
    check(driver().cuDeviceGetUuid(&uuid, device), "reading a device's UUID");
    return gpu_uuid_text(std::bit_cast<std::array<char, 16>>(uuid));
}

DeviceInfo describe(CUdevice device) {
    const auto limit = [&](CUdevice_attribute which) {
        int value = 0;
        check(driver().cuDeviceGetAttribute(&value, which, device), "reading a device's limits");
        return std::int64_t{value};
    };
    std::array<char, 256> name{};
    std::size_t memory = 0;
    int version = 0;
    check(driver().cuDeviceGetName(name.data(), name.size(), device), "reading a device's name");
    check(driver().cuDeviceTotalMem(&memory, device), "reading a device's memory");
    check(driver().cuDriverGetVersion(&version), "reading the driver's version");
    const std::int64_t capability = 10 * limit(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) +
                                    limit(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);

    DeviceInfo info{.uuid = uuid_of(device), .host = host_name(), .is_gpu = true};
    const Nvml sensors(info.uuid);
    info.driver =
        sensors.driver_version().value_or(fmt::format("CUDA {}.{}", version / 1000, version % 1000 / 10));
    info.model = {
        Backend("cuda"),
        name.data(),
        fmt::format("sm_{}", capability),
        {{"max_threads_per_block", limit(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK)},
         {"max_block_x", limit(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X)},
         {"max_block_y", limit(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y)},
         {"max_block_z", limit(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z)},
         {"max_shared_memory_per_block", limit(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK)},
         {"max_shared_memory_per_block_optin", limit(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)},
         {"max_registers_per_block", limit(CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK)},
         {"constant_memory", limit(CU_DEVICE_ATTRIBUTE_TOTAL_CONSTANT_MEMORY)},
         {"memory", static_cast<std::int64_t>(memory)},
         {"max_buffer", static_cast<std::int64_t>(memory)},
         {"l2_cache", limit(CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE)},
         {"multiprocessors", limit(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)},
         {"warp_size", limit(CU_DEVICE_ATTRIBUTE_WARP_SIZE)},
         {"compute_capability", capability},
         {"driver_cuda_version", std::int64_t{version}},
         {"max_cluster_size", std::int64_t{capability >= 90 ? 16 : 1}},
         {"tensor_maps", capability >= 90},
         {"float16", capability >= 53},
         {"float64", true},
         {"textures", true},
         {"energy", sensors.energy_joules().has_value()}}};
    return info;
}

template <class Ours, class Theirs>
void fill(Ours& slot, Theirs function) {
    static_assert(gpu::is_called_alike<Ours, Theirs>);
    slot = reinterpret_cast<Ours>(reinterpret_cast<void*>(function));
}

static_assert(int{gpu::most_threads} == CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK &&
              int{gpu::static_shared_bytes} == CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES &&
              int{gpu::local_bytes} == CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES &&
              int{gpu::registers} == CU_FUNC_ATTRIBUTE_NUM_REGS);
static_assert(gpu::out_of_memory == CUDA_ERROR_OUT_OF_MEMORY && gpu::default_flags == CU_STREAM_DEFAULT &&
              gpu::default_flags == CU_EVENT_DEFAULT && gpu::blocking_event == CU_EVENT_BLOCKING_SYNC &&
              gpu::non_blocking_stream == CU_STREAM_NON_BLOCKING &&
              gpu::relaxed_capture == CU_STREAM_CAPTURE_MODE_RELAXED);

gpu::Driver table_of(const Driver& api) {
    gpu::Driver table{};
    fill(table.allocate, api.cuMemAlloc);
    fill(table.free, api.cuMemFree);
    fill(table.allocate_on_host, api.cuMemHostAlloc);
    fill(table.free_on_host, api.cuMemFreeHost);
    fill(table.copy_to_device, api.cuMemcpyHtoDAsync);
    fill(table.copy_to_host, api.cuMemcpyDtoHAsync);
    fill(table.copy_on_device, api.cuMemcpyDtoDAsync);
    fill(table.load_module, api.cuModuleLoadData);
    fill(table.unload_module, api.cuModuleUnload);
    fill(table.find_function, api.cuModuleGetFunction);
    fill(table.find_variable, api.cuModuleGetGlobal);
    fill(table.function_attribute, api.cuFuncGetAttribute);
    fill(table.create_stream, api.cuStreamCreate);
    fill(table.destroy_stream, api.cuStreamDestroy);
    fill(table.wait_for_stream, api.cuStreamSynchronize);
    fill(table.begin_capture, api.cuStreamBeginCapture);
    fill(table.end_capture, api.cuStreamEndCapture);
    fill(table.destroy_graph, api.cuGraphDestroy);
    fill(table.instantiate_graph, api.cuGraphInstantiateWithFlags);
    fill(table.upload_graph, api.cuGraphUpload);
    fill(table.launch_graph, api.cuGraphLaunch);
    fill(table.destroy_executable, api.cuGraphExecDestroy);
    fill(table.create_event, api.cuEventCreate);
    fill(table.destroy_event, api.cuEventDestroy);
    fill(table.record_event, api.cuEventRecord);
    fill(table.wait_for_event, api.cuEventSynchronize);
    fill(table.time_between, api.cuEventElapsedTime);
    table.shared_with_device = CU_MEMHOSTALLOC_DEVICEMAP;
    table.error_text = [](gpu::Result result) { return error_text(driver(), static_cast<CUresult>(result)); };
    // Errors that ruin the context are those that every later call returns too.
    table.is_fatal = [](gpu::Result result) { return driver().cuCtxSynchronize() == result; };
    return table;
}

}  // namespace

void* EntryPoints::find(const char* name, int version) const {
    void* address = nullptr;
    if (get_address_ == nullptr) return nullptr;
    return get_address_(name, &address, version, CU_GET_PROC_ADDRESS_LEGACY_STREAM) == CUDA_SUCCESS ? address
                                                                                                    : nullptr;
}

void* EntryPoints::require(const char* name, int version) const {
    void* address = find(name, version);
    if (address == nullptr)
        throw BrokenDriver(
            fmt::format("the NVIDIA driver is too old, and lacks {}; install 525 or later", name));
    return address;
}

const Driver& driver() {
    static const Driver api = [] {
        Driver loaded;
        const CUresult result = loaded.cuInit(0);
        if (result == CUDA_SUCCESS) return loaded;
        const std::string message = "the driver did not start: " + error_text(loaded, result);
        if (result == CUDA_ERROR_NO_DEVICE || result == CUDA_ERROR_STUB_LIBRARY)
            throw NoCard(Status::crash, message);
        throw DeviceError(Status::crash, message);
    }();
    return api;
}

const gpu::Driver& common_calls() {
    static const gpu::Driver table = table_of(driver());
    return table;
}

PrimaryContext::PrimaryContext(const std::string& uuid) {
    for (const CUdevice device : all_devices()) {
        if (uuid_of(device) == uuid) device_ = device;
    }
    if (device_ < 0) throw DeviceError(Status::crash, uuid + " is gone");
    CUcontext context = nullptr;
    check(driver().cuDevicePrimaryCtxRetain(&context, device_), "creating a context");
    check(driver().cuCtxSetCurrent(context), "creating a context");
}

}  // namespace tutti::detail::cuda

namespace tutti::detail {

std::vector<DeviceInfo> list_cuda_devices() {
    std::vector<DeviceInfo> devices;
    try {
        for (const CUdevice device : cuda::all_devices()) {
            devices.push_back(cuda::describe(device));
            devices.back().ordinal = devices.size() - 1;
        }
    } catch (const cuda::NoCard&) {
        throw;
    } catch (const DeviceError& error) {
        throw BrokenDriver(error.what());
    }
    return devices;
}

}  // namespace tutti::detail
