#pragma once

#include <cuda.h>

#include <string>

#include "backends/device.h"
#include "backends/shared_library.h"

namespace tutti::detail::cuda {

// Two steps, so that cuda.h first renames each function to the version that it declares.
#define TUTTI_QUOTE(name) #name
#define TUTTI_DRIVER_CALL(name) \
    decltype(::name)* const name = library.require<decltype(::name)>(TUTTI_QUOTE(name))

struct Driver {
    SharedLibrary library{"libcuda.so.1"};
    TUTTI_DRIVER_CALL(cuInit);
    TUTTI_DRIVER_CALL(cuDriverGetVersion);
    TUTTI_DRIVER_CALL(cuGetErrorName);
    TUTTI_DRIVER_CALL(cuGetErrorString);
    TUTTI_DRIVER_CALL(cuDeviceGetCount);
    TUTTI_DRIVER_CALL(cuDeviceGet);
    TUTTI_DRIVER_CALL(cuDeviceGetName);
    TUTTI_DRIVER_CALL(cuDeviceGetUuid);
    TUTTI_DRIVER_CALL(cuDeviceGetAttribute);
    TUTTI_DRIVER_CALL(cuDeviceTotalMem);
    TUTTI_DRIVER_CALL(cuDevicePrimaryCtxRetain);
    TUTTI_DRIVER_CALL(cuDevicePrimaryCtxRelease);
    TUTTI_DRIVER_CALL(cuCtxSetCurrent);
    TUTTI_DRIVER_CALL(cuCtxSynchronize);
    TUTTI_DRIVER_CALL(cuMemAlloc);
    TUTTI_DRIVER_CALL(cuMemFree);
    TUTTI_DRIVER_CALL(cuMemHostAlloc);
    TUTTI_DRIVER_CALL(cuMemFreeHost);
    TUTTI_DRIVER_CALL(cuMemHostRegister);
    TUTTI_DRIVER_CALL(cuMemHostUnregister);
    TUTTI_DRIVER_CALL(cuMemcpyHtoDAsync);
    TUTTI_DRIVER_CALL(cuMemcpyDtoHAsync);
    TUTTI_DRIVER_CALL(cuMemcpyDtoDAsync);
    TUTTI_DRIVER_CALL(cuMemcpy2DUnaligned);
    TUTTI_DRIVER_CALL(cuArrayCreate);
    TUTTI_DRIVER_CALL(cuArrayDestroy);
    TUTTI_DRIVER_CALL(cuTexObjectCreate);
    TUTTI_DRIVER_CALL(cuTexObjectDestroy);
    TUTTI_DRIVER_CALL(cuModuleLoadData);
    TUTTI_DRIVER_CALL(cuModuleUnload);
    TUTTI_DRIVER_CALL(cuModuleGetFunction);
    TUTTI_DRIVER_CALL(cuModuleGetGlobal);
    TUTTI_DRIVER_CALL(cuFuncGetAttribute);
    TUTTI_DRIVER_CALL(cuFuncSetAttribute);
    TUTTI_DRIVER_CALL(cuLaunchKernel);
    TUTTI_DRIVER_CALL(cuStreamCreate);
    TUTTI_DRIVER_CALL(cuStreamDestroy);
    TUTTI_DRIVER_CALL(cuStreamSynchronize);
    TUTTI_DRIVER_CALL(cuStreamBeginCapture);
    TUTTI_DRIVER_CALL(cuStreamEndCapture);
    TUTTI_DRIVER_CALL(cuGraphInstantiateWithFlags);
    TUTTI_DRIVER_CALL(cuGraphUpload);
    TUTTI_DRIVER_CALL(cuGraphLaunch);
    TUTTI_DRIVER_CALL(cuGraphDestroy);
    TUTTI_DRIVER_CALL(cuGraphExecDestroy);
    TUTTI_DRIVER_CALL(cuEventCreate);
    TUTTI_DRIVER_CALL(cuEventDestroy);
    TUTTI_DRIVER_CALL(cuEventRecord);
    TUTTI_DRIVER_CALL(cuEventSynchronize);
    TUTTI_DRIVER_CALL(cuEventElapsedTime);
    /// Null in drivers older than CUDA 12.4.
    decltype(::cuFuncGetParamInfo)* const parameter_info =
        library.find<decltype(::cuFuncGetParamInfo)>("cuFuncGetParamInfo");
};

#undef TUTTI_DRIVER_CALL
#undef TUTTI_QUOTE

/// Loads and initialises the driver on first use. Throws if there is none.
const Driver& driver();

/// Throws unless the call succeeded: a crash if the context is lost, else OutOfMemory or a launch_error.
void check(CUresult result, const std::string& action);

template <class Handle>
class Owned {
public:
    using Release = CUresult (*)(Handle);

    explicit Owned(Release release) : release_(release) {}
    Owned(const Owned&) = delete;
    Owned& operator=(const Owned&) = delete;
    ~Owned() {
        if (handle_ != Handle{}) release_(handle_);
    }

    Handle get() const { return handle_; }
    /// Where the call that creates it puts the handle.
    Handle* place() { return &handle_; }

private:
    Release release_;
    Handle handle_{};
};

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
