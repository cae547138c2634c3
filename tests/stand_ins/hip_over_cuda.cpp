// Gives the entry points of HIP, hiprtc and comgr over CUDA's, so that the HIP path runs on an NVIDIA GPU.
// Each card calls itself a gfx1100, whose wavefronts are as wide as a warp, and NVRTC compiles for the first.

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <map>

#include "backends/cuda/cuda_device.h"
#include "backends/cuda/cuda_driver.h"
#include "backends/cuda/nvrtc_library.h"
#include "backends/hip/hip_api.h"
#include "stand_ins/hip_on_cpu.h"

namespace {

using namespace tutti::detail;
using cuda::driver;

const Nvrtc& nvrtc() {
    static const Nvrtc library = find_nvrtc("");
    return library;
}

int current_device = 0;

}  // namespace

// These differ from CUDA's by their names alone, and take at most four arguments, each in a register.
// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a function's name.
#define AS_IN_CUDA(name, function)                                                                       \
    STAND_IN int name(void* a, void* b, void* c, void* d) {                                              \
        return reinterpret_cast<int (*)(void*, void*, void*, void*)>(reinterpret_cast<void*>(function))( \
            a, b, c, d);                                                                                 \
    }
// NOLINTEND(bugprone-macro-parentheses)
AS_IN_CUDA(hipGetDeviceCount, driver().cuDeviceGetCount)
AS_IN_CUDA(hipDeviceGetName, driver().cuDeviceGetName)
AS_IN_CUDA(hipDeviceTotalMem, driver().cuDeviceTotalMem)
AS_IN_CUDA(hipDeviceGetPCIBusId, driver().entries.require("cuDeviceGetPCIBusId", 4010))
AS_IN_CUDA(hipDeviceSynchronize, driver().cuCtxSynchronize)
AS_IN_CUDA(hipMalloc, driver().cuMemAlloc)
AS_IN_CUDA(hipFree, driver().cuMemFree)
AS_IN_CUDA(hipHostFree, driver().cuMemFreeHost)
AS_IN_CUDA(hipMemcpyHtoDAsync, driver().cuMemcpyHtoDAsync)
AS_IN_CUDA(hipMemcpyDtoHAsync, driver().cuMemcpyDtoHAsync)
AS_IN_CUDA(hipMemcpyDtoDAsync, driver().cuMemcpyDtoDAsync)
AS_IN_CUDA(hipModuleLoadData, driver().cuModuleLoadData)
AS_IN_CUDA(hipModuleUnload, driver().cuModuleUnload)
AS_IN_CUDA(hipModuleGetFunction, driver().cuModuleGetFunction)
AS_IN_CUDA(hipModuleGetGlobal, driver().cuModuleGetGlobal)
AS_IN_CUDA(hipFuncGetAttribute, driver().cuFuncGetAttribute)
AS_IN_CUDA(hipStreamCreateWithFlags, driver().cuStreamCreate)
AS_IN_CUDA(hipStreamDestroy, driver().cuStreamDestroy)
AS_IN_CUDA(hipStreamSynchronize, driver().cuStreamSynchronize)
AS_IN_CUDA(hipStreamBeginCapture, driver().cuStreamBeginCapture)
AS_IN_CUDA(hipStreamEndCapture, driver().cuStreamEndCapture)
AS_IN_CUDA(hipThreadExchangeStreamCaptureMode,
           driver().entries.require("cuThreadExchangeStreamCaptureMode", 10010))
AS_IN_CUDA(hipGraphInstantiateWithFlags, driver().cuGraphInstantiateWithFlags)
AS_IN_CUDA(hipGraphUpload, driver().cuGraphUpload)
AS_IN_CUDA(hipGraphLaunch, driver().cuGraphLaunch)
AS_IN_CUDA(hipGraphDestroy, driver().cuGraphDestroy)
AS_IN_CUDA(hipGraphExecDestroy, driver().cuGraphExecDestroy)
AS_IN_CUDA(hipEventCreateWithFlags, driver().cuEventCreate)
AS_IN_CUDA(hipEventDestroy, driver().cuEventDestroy)
AS_IN_CUDA(hipEventRecord, driver().cuEventRecord)
AS_IN_CUDA(hipEventSynchronize, driver().cuEventSynchronize)
AS_IN_CUDA(hipEventElapsedTime, driver().cuEventElapsedTime)
AS_IN_CUDA(hiprtcDestroyProgram, nvrtc().DestroyProgram)
AS_IN_CUDA(hiprtcAddNameExpression, nvrtc().AddNameExpression)
AS_IN_CUDA(hiprtcGetLoweredName, nvrtc().GetLoweredName)
AS_IN_CUDA(hiprtcGetCodeSize, nvrtc().GetCUBINSize)
AS_IN_CUDA(hiprtcGetCode, nvrtc().GetCUBIN)
AS_IN_CUDA(hiprtcGetProgramLogSize, nvrtc().GetProgramLogSize)
AS_IN_CUDA(hiprtcGetProgramLog, nvrtc().GetProgramLog)

STAND_IN int hipRuntimeGetVersion(int* version) { return give(version, 60342134); }
STAND_IN int hipGetDevice(int* device) { return give(device, current_device); }
STAND_IN int hipStreamGetDevice(void* /*stream*/, int* device) { return give(device, current_device); }

STAND_IN const char* hipGetErrorName(CUresult error) {
    const char* text = "";
    return driver().cuGetErrorName(error, &text) == CUDA_SUCCESS ? text : "unknown";
}

STAND_IN const char* hipGetErrorString(CUresult error) {
    const char* text = "";
    return driver().cuGetErrorString(error, &text) == CUDA_SUCCESS ? text : "unknown";
}

STAND_IN int hipSetDevice(int device) {
    CUcontext context = nullptr;
    const CUresult result = driver().cuDevicePrimaryCtxRetain(&context, current_device = device);
    return result != CUDA_SUCCESS ? result : driver().cuCtxSetCurrent(context);
}

STAND_IN int hipGetDevicePropertiesR0600(hip::Properties* properties, int /*device*/) {
    std::ranges::copy("gfx1100", properties->target.begin());
    return 0;
}

STAND_IN int hipDeviceGetAttribute(int* value, hip::Attribute which, int device) {
    using enum hip::Attribute;
    const std::map<hip::Attribute, CUdevice_attribute> in_cuda{
        {max_threads_per_block, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK},
        {max_block_x, CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X},
        {max_block_y, CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y},
        {max_block_z, CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z},
        {max_shared_memory, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK},
        {max_registers, CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK},
        {constant_memory, CU_DEVICE_ATTRIBUTE_TOTAL_CONSTANT_MEMORY},
        {l2_cache, CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE},
        {multiprocessors, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT},
        {warp_size, CU_DEVICE_ATTRIBUTE_WARP_SIZE}};
    return driver().cuDeviceGetAttribute(value, in_cuda.at(which), device);
}

STAND_IN int hipHostMalloc(void** memory, std::size_t bytes, unsigned /*flags*/) {
    return driver().cuMemHostAlloc(memory, bytes, CU_MEMHOSTALLOC_DEVICEMAP);
}

STAND_IN int hipModuleLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                                   unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared,
                                   CUstream stream, void** values, void** extra) {
    const CUlaunchConfig settings{grid_x, grid_y, grid_z, block_x, block_y, block_z, shared, stream};
    return driver().cuLaunchKernelEx(&settings, function, values, extra);
}

STAND_IN int amd_comgr_get_isa_count(std::size_t* count) { return give(count, 1); }
STAND_IN int amd_comgr_get_isa_name(std::size_t /*k*/, const char** name) {
    return give(name, "amdgcn-amd-amdhsa--gfx1100");
}
STAND_IN const char* hiprtcGetErrorString(nvrtcResult result) { return nvrtc().GetErrorString(result); }

STAND_IN int hiprtcCreateProgram(nvrtcProgram* program, const char* source, const char* name, int headers,
                                 const char* const* texts, const char* const* names) {
    return nvrtc().CreateProgram(program, source, name, headers, texts, names);
}

STAND_IN int hiprtcCompileProgram(nvrtcProgram program, int count, const char* const* given) {
    static const std::string target = "-arch=" + list_cuda_devices().at(0).model.architecture;
    std::vector<const char*> options{target.c_str()};
    if (std::pair(nvrtc().major, nvrtc().minor) >= std::pair(12, 9)) options.push_back("--no-cache");
    for (const std::string_view option : std::span(given, count)) {
        if (option.starts_with("-D") || option.starts_with("-std")) options.push_back(option.data());
    }
    return nvrtc().CompileProgram(program, static_cast<int>(options.size()), options.data());
}
