#pragma once

#include <cuda.h>
#include <cudaTypedefs.h>

#include <string>

#include "backends/gpu/gpu_driver.h"
#include "backends/shared_library.h"

namespace tutti::detail::cuda {

/// Finds the driver's functions by the CUDA version that gave each its signature. The names in cuda.h would
/// be those of the Toolkit that built tutti, which an older driver lacks.
class EntryPoints {
public:
    /// Null if the driver lacks it.
    void* find(const char* name, int version) const;
    void* require(const char* name, int version) const;

private:
    SharedLibrary library_{"libcuda.so.1"};
    /// This symbol keeps its first signature, and is null before CUDA 11.3.
    CUresult (*get_address_)(const char*, void**, int, cuuint64_t) =
        library_.find<CUresult(const char*, void**, int, cuuint64_t)>("cuGetProcAddress");
};

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a member's name.
#define TUTTI_DRIVER_CALL(name, version) \
    const PFN_##name##_v##version name = \
        reinterpret_cast<PFN_##name##_v##version>(entries.require(#name, version))
// NOLINTEND(bugprone-macro-parentheses)

struct Driver {
    EntryPoints entries;
    TUTTI_DRIVER_CALL(cuInit, 2000);
    TUTTI_DRIVER_CALL(cuDriverGetVersion, 2020);
    TUTTI_DRIVER_CALL(cuGetErrorName, 6000);
    TUTTI_DRIVER_CALL(cuGetErrorString, 6000);
    TUTTI_DRIVER_CALL(cuDeviceGetCount, 2000);
    TUTTI_DRIVER_CALL(cuDeviceGet, 2000);
    TUTTI_DRIVER_CALL(cuDeviceGetName, 2000);
    TUTTI_DRIVER_CALL(cuDeviceGetUuid, 11040);
    TUTTI_DRIVER_CALL(cuDeviceGetAttribute, 2000);
    TUTTI_DRIVER_CALL(cuDeviceTotalMem, 3020);
    TUTTI_DRIVER_CALL(cuDevicePrimaryCtxRetain, 7000);
    TUTTI_DRIVER_CALL(cuDevicePrimaryCtxRelease, 11000);
    TUTTI_DRIVER_CALL(cuCtxSetCurrent, 4000);
    TUTTI_DRIVER_CALL(cuCtxGetCurrent, 4000);
    TUTTI_DRIVER_CALL(cuCtxGetDevice, 2000);
    TUTTI_DRIVER_CALL(cuCtxSynchronize, 2000);
    TUTTI_DRIVER_CALL(cuMemAlloc, 3020);
    TUTTI_DRIVER_CALL(cuMemFree, 3020);
    TUTTI_DRIVER_CALL(cuMemHostAlloc, 2020);
    TUTTI_DRIVER_CALL(cuMemFreeHost, 2000);
    TUTTI_DRIVER_CALL(cuMemHostRegister, 6050);
    TUTTI_DRIVER_CALL(cuMemHostUnregister, 4000);
    TUTTI_DRIVER_CALL(cuMemcpyHtoDAsync, 3020);
    TUTTI_DRIVER_CALL(cuMemcpyDtoHAsync, 3020);
    TUTTI_DRIVER_CALL(cuMemcpyDtoDAsync, 3020);
    TUTTI_DRIVER_CALL(cuMemcpy2DUnaligned, 3020);
    TUTTI_DRIVER_CALL(cuArrayCreate, 3020);
    TUTTI_DRIVER_CALL(cuArrayDestroy, 2000);
    TUTTI_DRIVER_CALL(cuTexObjectCreate, 5000);
    TUTTI_DRIVER_CALL(cuTexObjectDestroy, 5000);
    TUTTI_DRIVER_CALL(cuModuleLoadData, 2000);
    TUTTI_DRIVER_CALL(cuModuleUnload, 2000);
    TUTTI_DRIVER_CALL(cuModuleGetFunction, 2000);
    TUTTI_DRIVER_CALL(cuModuleGetGlobal, 3020);
    TUTTI_DRIVER_CALL(cuFuncGetAttribute, 2020);
    TUTTI_DRIVER_CALL(cuFuncSetAttribute, 9000);
    TUTTI_DRIVER_CALL(cuOccupancyMaxActiveBlocksPerMultiprocessor, 6050);
    TUTTI_DRIVER_CALL(cuTensorMapEncodeTiled, 12000);
    TUTTI_DRIVER_CALL(cuLaunchKernelEx, 11060);
    TUTTI_DRIVER_CALL(cuStreamCreate, 2000);
    TUTTI_DRIVER_CALL(cuStreamDestroy, 4000);
    TUTTI_DRIVER_CALL(cuStreamSynchronize, 2000);
    TUTTI_DRIVER_CALL(cuStreamBeginCapture, 10010);
    TUTTI_DRIVER_CALL(cuStreamEndCapture, 10000);
    TUTTI_DRIVER_CALL(cuGraphInstantiateWithFlags, 11040);
    TUTTI_DRIVER_CALL(cuGraphUpload, 11010);
    TUTTI_DRIVER_CALL(cuGraphLaunch, 10000);
    TUTTI_DRIVER_CALL(cuGraphDestroy, 10000);
    TUTTI_DRIVER_CALL(cuGraphExecDestroy, 10000);
    TUTTI_DRIVER_CALL(cuEventCreate, 2000);
    TUTTI_DRIVER_CALL(cuEventDestroy, 4000);
    TUTTI_DRIVER_CALL(cuEventRecord, 2000);
    TUTTI_DRIVER_CALL(cuEventSynchronize, 2000);
    TUTTI_DRIVER_CALL(cuEventElapsedTime, 2000);
    /// Null in drivers older than CUDA 12.4.
    const PFN_cuFuncGetParamInfo_v12040 parameter_info =
        reinterpret_cast<PFN_cuFuncGetParamInfo_v12040>(entries.find("cuFuncGetParamInfo", 12040));
};

#undef TUTTI_DRIVER_CALL

/// Loads and initialises the driver on first use. Throws if there is none.
const Driver& driver();

/// The same, for the code that CUDA shares with HIP.
const gpu::Driver& common_calls();

inline void check(CUresult result, const std::string& action) {
    if (result != CUDA_SUCCESS) common_calls().check(result, action);
}

template <class Handle>
using Owned = gpu::Owned<Handle, CUresult>;

/// Makes the primary context of the device with this UUID current, the one that the CUDA runtime uses too.
class PrimaryContext {
public:
    explicit PrimaryContext(const std::string& uuid);
    PrimaryContext(const PrimaryContext&) = delete;
    PrimaryContext& operator=(const PrimaryContext&) = delete;
    ~PrimaryContext() { driver().cuDevicePrimaryCtxRelease(device_); }

private:
    CUdevice device_ = -1;
};

}  // namespace tutti::detail::cuda
