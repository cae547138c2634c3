// Launches the tuned kernel on the application's own queue, from a bundle inside the program.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#include <tutti/runtime_c.h>

TUTTI_EMBED_BUNDLE(smooth_bundle, BUNDLE);

enum { N = 4096 };
static float host[N + 2], result[N];

static void check(cl_int status) {
    if (status == CL_SUCCESS) return;
    fprintf(stderr, "OpenCL error %d\n", status);
    exit(1);
}

static void check_tutti(tutti_status status) {
    if (status == TUTTI_OK) return;
    fprintf(stderr, "%s\n", tutti_last_error());
    exit(1);
}

int main(void) {
    for (int i = 0; i < N + 2; ++i) host[i] = (float)(i % 1000);
    cl_platform_id platform;
    cl_device_id device;
    cl_int status;
    check(clGetPlatformIDs(1, &platform, NULL));
    check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
    check(status);
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, &status);
    check(status);
    cl_mem x = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof host, host, &status);
    check(status);
    cl_mem y = clCreateBuffer(context, CL_MEM_WRITE_ONLY, sizeof result, NULL, &status);
    check(status);

    tutti_bundle* bundle;
    tutti_kernel* kernel;
    const tutti_value problem[] = {tutti_integer("n", N)};
    check_tutti(tutti_bundle_from_memory(smooth_bundle, smooth_bundle_size, &bundle));
    check_tutti(tutti_kernel_create(bundle, "opencl", queue, problem, 1, &kernel));
    const tutti_value arguments[] = {tutti_array("y", y, 0), tutti_array("x", x, 0), tutti_real("gain", 2)};
    check_tutti(tutti_kernel_launch(kernel, queue, arguments, 3));

    check(clEnqueueReadBuffer(queue, y, CL_TRUE, 0, sizeof result, result, 0, NULL, NULL));
    int wrong = 0;
    for (int i = 0; i < N; ++i) wrong += result[i] != 2 * (host[i] + host[i + 1] + host[i + 2]);
    printf("%s\nwrong values: %d\n", tutti_kernel_choice(kernel)->description, wrong);
    tutti_kernel_destroy(kernel);
    tutti_bundle_close(bundle);
    return wrong != 0;
}
