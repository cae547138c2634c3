// Blurs an image with the configuration that tutti found for this device.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "blur_tuned.h"

enum { WIDTH = 1024, HEIGHT = 1024 };
static float image[HEIGHT + 4][WIDTH + 4], out[HEIGHT][WIDTH];

static void check(cl_int status, const char* what) {
    if (status == CL_SUCCESS) return;
    fprintf(stderr, "%s failed with OpenCL error %d\n", what, status);
    exit(1);
}

// The first GPU, or else the first device of any kind.
static cl_device_id find_device(void) {
    cl_platform_id platforms[16];
    cl_uint count = 0;
    check(clGetPlatformIDs(16, platforms, &count), "listing the platforms");
    cl_device_id device = NULL;
    for (cl_uint k = 0; k < count && k < 16; ++k) {
        if (clGetDeviceIDs(platforms[k], CL_DEVICE_TYPE_GPU, 1, &device, NULL) == CL_SUCCESS) return device;
    }
    check(clGetDeviceIDs(platforms[0], CL_DEVICE_TYPE_ALL, 1, &device, NULL), "finding a device");
    return device;
}

static cl_kernel build_kernel(cl_context context, const char* options) {
    static char text[1 << 16];
    FILE* file = fopen("blur.cl", "r");
    if (file == NULL) {
        perror("blur.cl");
        exit(1);
    }
    const size_t length = fread(text, 1, sizeof text, file);
    fclose(file);

    const char* source = text;
    cl_int status;
    cl_program program = clCreateProgramWithSource(context, 1, &source, &length, &status);
    check(status, "loading the source");
    check(clBuildProgram(program, 0, NULL, options, NULL, NULL), "compiling");
    cl_kernel kernel = clCreateKernel(program, "blur", &status);
    check(status, "finding the kernel");
    return kernel;
}

static size_t divide_up(size_t a, size_t b) { return (a + b - 1) / b; }

// A blur leaves a linear ramp as it is, so each output must equal the pixel at the centre of its box.
static int count_wrong_pixels(void) {
    int wrong = 0;
    for (int y = 0; y < HEIGHT; ++y) {
        for (int x = 0; x < WIDTH; ++x) wrong += !(fabsf(out[y][x] - image[y + 2][x + 2]) < 0.01f);
    }
    return wrong;
}

int main(void) {
    for (int y = 0; y < HEIGHT + 4; ++y) {
        for (int x = 0; x < WIDTH + 4; ++x) image[y][x] = (float)(x + 2 * y);
    }
    cl_device_id device = find_device();
    char name[256];
    check(clGetDeviceInfo(device, CL_DEVICE_NAME, sizeof name, name, NULL), "naming the device");

    const blur_choice choice = blur_lookup(name, NULL, WIDTH, HEIGHT);
    char options[256] = "";
    for (int k = 0; k < BLUR_PARAMETER_COUNT; ++k) strcat(strcat(options, " "), choice.defines[k]);
    const size_t block[2] = {choice.config.block_size_x, choice.config.block_size_y};
    const size_t threads[2] = {divide_up(WIDTH, block[0]) * block[0],
                               divide_up(HEIGHT, block[1] * choice.config.rows) * block[1]};

    cl_int status;
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
    check(status, "making a context");
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, &status);
    check(status, "making a queue");
    cl_mem image_buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof image, image, &status);
    check(status, "uploading the image");
    cl_mem out_buffer = clCreateBuffer(context, CL_MEM_WRITE_ONLY, sizeof out, NULL, &status);
    check(status, "allocating the output");

    cl_kernel kernel = build_kernel(context, options);
    const cl_int width = WIDTH, height = HEIGHT;
    check(clSetKernelArg(kernel, 0, sizeof out_buffer, &out_buffer), "passing out");
    check(clSetKernelArg(kernel, 1, sizeof image_buffer, &image_buffer), "passing image");
    check(clSetKernelArg(kernel, 2, sizeof width, &width), "passing width");
    check(clSetKernelArg(kernel, 3, sizeof height, &height), "passing height");
    check(clEnqueueNDRangeKernel(queue, kernel, 2, NULL, threads, block, 0, NULL, NULL), "launching");
    check(clEnqueueReadBuffer(queue, out_buffer, CL_TRUE, 0, sizeof out, out, 0, NULL, NULL), "reading");

    const int wrong = count_wrong_pixels();
    printf("options:%s\n", options);
    printf("tuned for this device and size: %s\n", choice.match == BLUR_MATCH_EXACT ? "yes" : "no");
    printf("wrong pixels: %d\n", wrong);
    return wrong != 0;
}
