// Launches the bundle of tests/fixtures/bundle_1 through the C++ interface.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <tutti/runtime.h>

#include <cstdio>

int main(int /*count*/, char** words) {
    cl_platform_id platform = nullptr;
    cl_device_id device = nullptr;
    clGetPlatformIDs(1, &platform, nullptr);
    clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, nullptr);
    cl_context context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, nullptr);
    int values[16] = {};
    cl_mem a = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof values, values, nullptr);

    const auto kernel = tutti::runtime::Bundle::open(words[1]).kernel("opencl", queue, {{"width", 4}});
    kernel.launch(queue, {{"a", a}, {"gain", 10}});
    clEnqueueReadBuffer(queue, a, CL_TRUE, 0, sizeof values, values, 0, nullptr, nullptr);
    std::printf("%d of %zu bytes\n", values[15], kernel.bytes("a"));
    try {
        float wrong[16] = {};
        kernel.launch(queue, {{"a", wrong, 16}});
    } catch (const tutti::InputError& error) {
        std::puts(error.what());
    }
}
