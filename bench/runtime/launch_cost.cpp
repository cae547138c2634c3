// The host's time for a launch of examples/ship through the runtime, and for the same launch by the driver.

#include <cuda.h>
#include <cuda_runtime.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <stdexcept>
#include <string>
#include <vector>

#include "tutti/runtime.h"

namespace {

void check(int status) {
    if (status != 0) throw std::runtime_error("CUDA error " + std::to_string(status));
}

template <class Function>
Function* driver_call(const char* name) {
    void* address = nullptr;
    check(cudaGetDriverEntryPointByVersion(name, &address, 12000, cudaEnableDefault));
    return reinterpret_cast<Function*>(address);
}

/// Few enough launches that the driver's queue never fills.
template <class Launch>
double microseconds_each(cudaStream_t stream, const Launch& launch) {
    constexpr int launches = 100;
    check(cudaStreamSynchronize(stream));
    const auto start = std::chrono::steady_clock::now();
    for (int k = 0; k < launches; ++k) launch();
    return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start).count() /
           launches;
}

double median(std::vector<double> values) {
    std::ranges::sort(values);
    return values[values.size() / 2];
}

}  // namespace

int main(int count, char** words) {
    constexpr int n = 1024;
    float* x = nullptr;
    float* y = nullptr;
    cudaStream_t stream = nullptr;
    check(cudaMalloc(&x, (n + 2) * sizeof(float)));
    check(cudaMalloc(&y, n * sizeof(float)));
    check(cudaStreamCreate(&stream));
    const auto bundle = tutti::runtime::Bundle::open(count > 1 ? words[1] : "smooth.bundle");
    const auto kernel = bundle.kernel("cuda", stream, {{"n", n}});
    const auto through_runtime = [&] {
        kernel.launch(stream, {{"y", y, n}, {"x", x, n + 2}, {"gain", 2.0}});
    };

    // A capture tells exactly what the runtime asks of the driver.
    cudaGraph_t graph = nullptr;
    cudaGraphNode_t node = nullptr;
    std::size_t nodes = 1;
    CUDA_KERNEL_NODE_PARAMS it{};
    check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    through_runtime();
    check(cudaStreamEndCapture(stream, &graph));
    check(cudaGraphGetNodes(graph, &node, &nodes));
    check(driver_call<decltype(cuGraphKernelNodeGetParams)>("cuGraphKernelNodeGetParams")(node, &it));
    auto* const launch_kernel = driver_call<decltype(cuLaunchKernel)>("cuLaunchKernel");
    const auto by_driver = [&] {
        check(launch_kernel(it.func, it.gridDimX, it.gridDimY, it.gridDimZ, it.blockDimX, it.blockDimY,
                            it.blockDimZ, it.sharedMemBytes, stream, it.kernelParams, nullptr));
    };

    std::vector<double> runtime(501);
    std::vector<double> driver(runtime.size());
    for (std::size_t k = 0; k < runtime.size(); ++k) {
        runtime[k] = microseconds_each(stream, through_runtime);
        driver[k] = microseconds_each(stream, by_driver);
    }
    check(cudaStreamSynchronize(stream));
    std::printf("runtime: %.3f us\ndriver: %.3f us\n", median(runtime), median(driver));
}
