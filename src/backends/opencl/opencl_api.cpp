#include "backends/opencl/opencl_api.h"

#include <CL/cl_ext.h>
#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "backends/nvml.h"
#include "backends/opencl/deferred_build.h"

namespace tutti::detail::opencl {
namespace {

std::string error_name(cl_int result) {
#define TUTTI_NAMED(code) \
    { code, #code }
    static const std::map<cl_int, const char*> names{
        TUTTI_NAMED(CL_DEVICE_NOT_AVAILABLE),
        TUTTI_NAMED(CL_COMPILER_NOT_AVAILABLE),
        TUTTI_NAMED(CL_MEM_OBJECT_ALLOCATION_FAILURE),
        TUTTI_NAMED(CL_OUT_OF_RESOURCES),
        TUTTI_NAMED(CL_OUT_OF_HOST_MEMORY),
        TUTTI_NAMED(CL_BUILD_PROGRAM_FAILURE),
        TUTTI_NAMED(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST),
        TUTTI_NAMED(CL_INVALID_VALUE),
        TUTTI_NAMED(CL_INVALID_CONTEXT),
        TUTTI_NAMED(CL_INVALID_COMMAND_QUEUE),
        TUTTI_NAMED(CL_INVALID_MEM_OBJECT),
        TUTTI_NAMED(CL_INVALID_BINARY),
        TUTTI_NAMED(CL_INVALID_BUILD_OPTIONS),
        TUTTI_NAMED(CL_INVALID_KERNEL_NAME),
        TUTTI_NAMED(CL_INVALID_ARG_VALUE),
        TUTTI_NAMED(CL_INVALID_ARG_SIZE),
        TUTTI_NAMED(CL_INVALID_KERNEL_ARGS),
        TUTTI_NAMED(CL_INVALID_WORK_GROUP_SIZE),
        TUTTI_NAMED(CL_INVALID_WORK_ITEM_SIZE),
        TUTTI_NAMED(CL_INVALID_BUFFER_SIZE),
        TUTTI_NAMED(CL_INVALID_GLOBAL_WORK_SIZE)};
#undef TUTTI_NAMED
    const auto found = names.find(result);
    return found != names.end() ? found->second : fmt::format("OpenCL error {}", result);
}

template <class Value>
std::int64_t device_number(cl_device_id device, cl_device_info name) {
    return static_cast<std::int64_t>(query<Value>(clGetDeviceInfo, device, name));
}

bool has_extension(cl_device_id device, const char* name) {
    return query<std::string>(clGetDeviceInfo, device, CL_DEVICE_EXTENSIONS).find(name) != std::string::npos;
}

// Older headers lack these.
constexpr cl_device_info amd_topology = 0x4037;
constexpr cl_device_info amd_board_name = 0x4038;
constexpr cl_device_info khr_pci_bus_info = 0x410F;
constexpr const char* amd_queries = "cl_amd_device_attribute_query";

/// AMD's name for a card is its instruction set, and gfx90a is both the MI210 and the MI250X.
std::string model_name(cl_device_id device) {
    std::string name = query<std::string>(clGetDeviceInfo, device, CL_DEVICE_NAME);
    if (!name.starts_with("gfx") || !has_extension(device, amd_queries)) return name;
    const std::string board = query<std::string>(clGetDeviceInfo, device, amd_board_name);
    // Some boards have no name, or share one between several products.
    return fmt::format("{}{}{}, {} units", board, board.empty() ? "" : " ", name,
                       device_number<cl_uint>(device, CL_DEVICE_MAX_COMPUTE_UNITS));
}

std::optional<std::string> pci_address(cl_device_id device) {
    if (has_extension(device, "cl_khr_pci_bus_info")) {
        const auto parts = query<std::array<cl_uint, 4>>(clGetDeviceInfo, device, khr_pci_bus_info);
        return fmt::format("{:04x}:{:02x}:{:02x}.{:x}", parts[0], parts[1], parts[2], parts[3]);
    }
    if (!has_extension(device, amd_queries)) return std::nullopt;
    // A type, 17 unused bytes, then the bus, the device and the function.
    const auto bytes = query<std::array<unsigned char, 24>>(clGetDeviceInfo, device, amd_topology);
    return fmt::format("{:02x}:{:02x}.{:x}", bytes[21], bytes[22], bytes[23]);
}

/// A position would make one card of several that a scheduler shows to one rank each.
std::string unique_name(cl_device_id device, const DeviceInfo& info, std::size_t position) {
    if (info.is_gpu && has_extension(device, "cl_khr_device_uuid"))
        return gpu_uuid_text(
            query<std::array<char, CL_UUID_SIZE_KHR>>(clGetDeviceInfo, device, CL_DEVICE_UUID_KHR));
    const std::optional<std::string> address = info.is_gpu ? pci_address(device) : std::nullopt;
    if (address) return fmt::format("{}-pci-{}", info.host, *address);
    return fmt::format("{}-{}-{}", info.host, info.model.architecture, position);
}

DeviceInfo describe(cl_platform_id platform, cl_device_id device, std::size_t position) {
    const auto text = [&](cl_device_info name) { return query<std::string>(clGetDeviceInfo, device, name); };
    const auto has = [&](const char* name) { return has_extension(device, name); };
    const bool nvidia = has("cl_nv_device_attribute_query");
    const auto axes =
        query<std::array<std::size_t, 3>>(clGetDeviceInfo, device, CL_DEVICE_MAX_WORK_ITEM_SIZES);
    const std::int64_t local_memory = device_number<cl_ulong>(device, CL_DEVICE_LOCAL_MEM_SIZE);

    DeviceInfo info;
    info.host = host_name();
    info.is_gpu = (device_number<cl_device_type>(device, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_CPU) == 0;
    info.driver = text(CL_DRIVER_VERSION);
    info.model.backend = Backend("opencl");
    info.model.name = model_name(device);
    info.model.architecture = query<std::string>(clGetPlatformInfo, platform, CL_PLATFORM_NAME);
    info.compiler = info.model.architecture + " OpenCL";
    info.toolchain =
        fmt::format("{}, {}, {}", query<std::string>(clGetPlatformInfo, platform, CL_PLATFORM_VERSION),
                    info.model.name, info.driver);
    info.uuid = unique_name(device, info, position);
    const Nvml sensors(info.uuid);
    if (sensors.is_exclusive()) info.toolchain += builds_on_device;
    info.model.attributes = {
        {"max_threads_per_block", device_number<std::size_t>(device, CL_DEVICE_MAX_WORK_GROUP_SIZE)},
        {"max_block_x", static_cast<std::int64_t>(axes[0])},
        {"max_block_y", static_cast<std::int64_t>(axes[1])},
        {"max_block_z", static_cast<std::int64_t>(axes[2])},
        {"max_shared_memory_per_block", local_memory},
        {"max_shared_memory_per_block_optin", local_memory},
        {"max_registers_per_block",
         nvidia ? device_number<cl_uint>(device, CL_DEVICE_REGISTERS_PER_BLOCK_NV) : 0},
        {"constant_memory", device_number<cl_ulong>(device, CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE)},
        {"memory", device_number<cl_ulong>(device, CL_DEVICE_GLOBAL_MEM_SIZE)},
        {"max_buffer", device_number<cl_ulong>(device, CL_DEVICE_MAX_MEM_ALLOC_SIZE)},
        {"l2_cache", device_number<cl_ulong>(device, CL_DEVICE_GLOBAL_MEM_CACHE_SIZE)},
        {"multiprocessors", device_number<cl_uint>(device, CL_DEVICE_MAX_COMPUTE_UNITS)},
        {"warp_size", nvidia ? device_number<cl_uint>(device, CL_DEVICE_WARP_SIZE_NV) : 1},
        {"compute_capability", std::int64_t{0}},
        {"max_cluster_size", std::int64_t{1}},
        {"float16", has("cl_khr_fp16")},
        {"float64", has("cl_khr_fp64")},
        {"textures", false},
        {"energy", nvidia && sensors.energy_joules().has_value()}};
    return info;
}

}  // namespace

void check(cl_int result, const std::string& action, Status status) {
    if (result == CL_SUCCESS) return;
    const std::string message = fmt::format("{} failed: {}", action, error_name(result));
    if (result == CL_MEM_OBJECT_ALLOCATION_FAILURE || result == CL_OUT_OF_HOST_MEMORY ||
        result == CL_INVALID_BUFFER_SIZE) {
        throw OutOfMemory(message);
    }
    throw DeviceError(status, message);
}

std::vector<FoundDevice> find_devices() {
    constexpr cl_uint most = 64;
    std::array<cl_platform_id, most> platforms{};
    cl_uint platform_count = 0;
    const cl_int listed = clGetPlatformIDs(most, platforms.data(), &platform_count);
    if (listed == CL_PLATFORM_NOT_FOUND_KHR) return {};
    check(listed, "listing OpenCL platforms");

    std::vector<FoundDevice> found;
    for (cl_platform_id platform : std::span(platforms).first(std::min(platform_count, most))) {
        std::array<cl_device_id, most> devices{};
        cl_uint count = 0;
        const cl_int result = clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, most, devices.data(), &count);
        if (result == CL_DEVICE_NOT_FOUND) continue;
        check(result, "listing OpenCL devices");
        for (cl_uint k = 0; k < std::min(count, most); ++k) {
            DeviceInfo info = describe(platform, devices[k], k);
            // AMD's address leaves out the PCI domain, in which alone the cards of some nodes differ.
            const auto is_namesake = [&](const FoundDevice& other) {
                return other.info.uuid == info.uuid &&
                       other.info.model.architecture == info.model.architecture;
            };
            if (std::ranges::any_of(found, is_namesake)) info.uuid += fmt::format("-{}", k);
            found.push_back({devices[k], std::move(info)});
            found.back().info.ordinal = found.size() - 1;
        }
    }
    return found;
}

Context create_context(cl_device_id device) {
    return create<Context>("creating an OpenCL context", clCreateContext, nullptr, 1, &device, nullptr,
                           nullptr);
}

}  // namespace tutti::detail::opencl
