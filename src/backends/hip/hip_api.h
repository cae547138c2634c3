#pragma once

#include <array>

#include "backends/gpu/gpu_driver.h"

// All that tutti assumes of HIP's headers, which the build does not need. tests/stand_ins/hip_headers.cpp
// holds each call, constant and struct against the real ones.

namespace tutti::detail::hip {

using gpu::Result;

/// hipDeviceProp_t since ROCm 6.
struct alignas(8) Properties {
    std::array<char, 1160> before;
    std::array<char, 256> target;
    std::array<char, 56> after;
};

// X(member, HIP's name, value)
#define TUTTI_HIP_ATTRIBUTES(X)                                         \
    X(max_threads_per_block, hipDeviceAttributeMaxThreadsPerBlock, 56)  \
    X(max_block_x, hipDeviceAttributeMaxBlockDimX, 26)                  \
    X(max_block_y, hipDeviceAttributeMaxBlockDimY, 27)                  \
    X(max_block_z, hipDeviceAttributeMaxBlockDimZ, 28)                  \
    X(max_shared_memory, hipDeviceAttributeMaxSharedMemoryPerBlock, 74) \
    X(max_registers, hipDeviceAttributeMaxRegistersPerBlock, 71)        \
    X(constant_memory, hipDeviceAttributeTotalConstantMemory, 83)       \
    X(l2_cache, hipDeviceAttributeL2CacheSize, 19)                      \
    X(multiprocessors, hipDeviceAttributeMultiprocessorCount, 63)       \
    X(warp_size, hipDeviceAttributeWarpSize, 87)

#define TUTTI_HIP_CONSTANTS(X)                        \
    X(no_device, hipErrorNoDevice, 100)               \
    X(damaged_memory, hipErrorECCNotCorrectable, 214) \
    X(illegal_address, hipErrorIllegalAddress, 700)   \
    X(launch_timed_out, hipErrorLaunchTimeOut, 702)   \
    X(assertion_failed, hipErrorAssert, 710)          \
    X(launch_failed, hipErrorLaunchFailure, 719)      \
    X(mapped_memory, hipHostMallocMapped, 0x2)        \
    X(coherent_memory, hipHostMallocCoherent, 0x40000000)

#define TUTTI_ENUMERATOR(member, theirs, value) member = (value),
enum class Attribute : int { TUTTI_HIP_ATTRIBUTES(TUTTI_ENUMERATOR) };
enum Constant : int { TUTTI_HIP_CONSTANTS(TUTTI_ENUMERATOR) };
#undef TUTTI_ENUMERATOR

inline constexpr std::uintptr_t per_thread_stream = 2;

struct Driver : gpu::Driver {
    Result (*count_devices)(int* count);
    Result (*runtime_version)(int* version);
    const char* (*error_name)(Result result);
    const char* (*error_meaning)(Result result);
    Result (*device_name)(char* name, int size, int device);
    Result (*device_memory)(std::size_t* bytes, int device);
    Result (*device_attribute)(int* value, Attribute which, int device);
    Result (*device_properties)(Properties* properties, int device);
    Result (*pci_address)(char* address, int size, int device);
    Result (*current_device)(int* device);
    Result (*set_device)(int device);
    Result (*wait_for_device)();
    Result (*device_of_stream)(gpu::Stream stream, int* device);
    Result (*exchange_capture_mode)(int* mode);
    Result (*launch)(gpu::Function function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                     unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                     gpu::Stream stream, void** values, void** extra);
};

// X(member, HIP's name)
#define TUTTI_HIP_CALLS(X)                                       \
    X(allocate, hipMalloc)                                       \
    X(free, hipFree)                                             \
    X(allocate_on_host, hipHostMalloc)                           \
    X(free_on_host, hipHostFree)                                 \
    X(copy_to_device, hipMemcpyHtoDAsync)                        \
    X(copy_to_host, hipMemcpyDtoHAsync)                          \
    X(copy_on_device, hipMemcpyDtoDAsync)                        \
    X(load_module, hipModuleLoadData)                            \
    X(unload_module, hipModuleUnload)                            \
    X(find_function, hipModuleGetFunction)                       \
    X(find_variable, hipModuleGetGlobal)                         \
    X(function_attribute, hipFuncGetAttribute)                   \
    X(create_stream, hipStreamCreateWithFlags)                   \
    X(destroy_stream, hipStreamDestroy)                          \
    X(wait_for_stream, hipStreamSynchronize)                     \
    X(begin_capture, hipStreamBeginCapture)                      \
    X(end_capture, hipStreamEndCapture)                          \
    X(destroy_graph, hipGraphDestroy)                            \
    X(instantiate_graph, hipGraphInstantiateWithFlags)           \
    X(upload_graph, hipGraphUpload)                              \
    X(launch_graph, hipGraphLaunch)                              \
    X(destroy_executable, hipGraphExecDestroy)                   \
    X(create_event, hipEventCreateWithFlags)                     \
    X(destroy_event, hipEventDestroy)                            \
    X(record_event, hipEventRecord)                              \
    X(wait_for_event, hipEventSynchronize)                       \
    X(time_between, hipEventElapsedTime)                         \
    X(count_devices, hipGetDeviceCount)                          \
    X(runtime_version, hipRuntimeGetVersion)                     \
    X(error_name, hipGetErrorName)                               \
    X(error_meaning, hipGetErrorString)                          \
    X(device_name, hipDeviceGetName)                             \
    X(device_memory, hipDeviceTotalMem)                          \
    X(device_attribute, hipDeviceGetAttribute)                   \
    X(device_properties, hipGetDevicePropertiesR0600)            \
    X(pci_address, hipDeviceGetPCIBusId)                         \
    X(current_device, hipGetDevice)                              \
    X(set_device, hipSetDevice)                                  \
    X(wait_for_device, hipDeviceSynchronize)                     \
    X(device_of_stream, hipStreamGetDevice)                      \
    X(exchange_capture_mode, hipThreadExchangeStreamCaptureMode) \
    X(launch, hipModuleLaunchKernel)

struct RtcCalls {
    const char* (*error_meaning)(Result result);
    Result (*create)(void** program, const char* source, const char* name, int headers,
                     const char* const* texts, const char* const* names);
    Result (*destroy)(void** program);
    Result (*add_name)(void* program, const char* expression);
    Result (*compile)(void* program, int count, const char* const* options);
    Result (*lowered_name)(void* program, const char* expression, const char** symbol);
    Result (*code_size)(void* program, std::size_t* size);
    Result (*code)(void* program, char* bytes);
    Result (*log_size)(void* program, std::size_t* size);
    Result (*log)(void* program, char* text);
};

#define TUTTI_HIPRTC_CALLS(X)              \
    X(error_meaning, hiprtcGetErrorString) \
    X(create, hiprtcCreateProgram)         \
    X(destroy, hiprtcDestroyProgram)       \
    X(add_name, hiprtcAddNameExpression)   \
    X(compile, hiprtcCompileProgram)       \
    X(lowered_name, hiprtcGetLoweredName)  \
    X(code_size, hiprtcGetCodeSize)        \
    X(code, hiprtcGetCode)                 \
    X(log_size, hiprtcGetProgramLogSize)   \
    X(log, hiprtcGetProgramLog)

}  // namespace tutti::detail::hip
