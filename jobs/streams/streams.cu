#include <cuda_runtime.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>

constexpr int border = 8;

static void check(cudaError_t status) {
    if (status == cudaSuccess) return;
    std::fprintf(stderr, "%s\n", cudaGetErrorString(status));
    std::abort();
}

__global__ void convolve_rows(float* out, const float* image, int size) {
    const int x = blockIdx.x * block_size_x + threadIdx.x, y = blockIdx.y;
    if (x >= size) return;
    float sum = 0;
    for (int fy = 0; fy <= border; ++fy) {
        for (int fx = 0; fx <= border; ++fx)
            sum += (1 + fx + fy) * image[(y + fy) * (size + border) + x + fx];
    }
    out[y * size + x] = sum;
}

// Copies overlap only from pinned memory.
struct Buffer {
    explicit Buffer(int count) {
        check(cudaMallocHost(&host, count * sizeof(float)));
        check(cudaMalloc(&device, count * sizeof(float)));
    }
    ~Buffer() {
        check(cudaFreeHost(host));
        check(cudaFree(device));
    }
    float* host;
    float* device;
};

// Returns the milliseconds from the first copy to the last, without the set-up.
extern "C" double convolve(float* out, const float* image, int size) {
    const int pitch = size + border, band = (size + stream_count - 1) / stream_count;
    // On the device each band has its own copy of the rows that it shares with the next.
    const Buffer input((band + border) * stream_count * pitch), output(size * size);
    std::copy_n(image, pitch * pitch, input.host);
    cudaStream_t streams[stream_count];
    for (cudaStream_t& stream : streams) check(cudaStreamCreate(&stream));

    const auto start = std::chrono::steady_clock::now();
    for (int k = 0; k * band < size; ++k) {
        const int top = k * band, rows = std::min(band, size - top);
        float* own_input = input.device + k * (band + border) * pitch;
        check(cudaMemcpyAsync(own_input, input.host + top * pitch, (rows + border) * pitch * sizeof(float),
                              cudaMemcpyHostToDevice, streams[k]));
        const dim3 grid((size + block_size_x - 1) / block_size_x, rows);
        convolve_rows<<<grid, block_size_x, 0, streams[k]>>>(output.device + top * size, own_input, size);
        check(cudaGetLastError());
        check(cudaMemcpyAsync(output.host + top * size, output.device + top * size,
                              rows * size * sizeof(float), cudaMemcpyDeviceToHost, streams[k]));
    }
    check(cudaDeviceSynchronize());
    const std::chrono::duration<double, std::milli> elapsed = std::chrono::steady_clock::now() - start;

    for (cudaStream_t stream : streams) check(cudaStreamDestroy(stream));
    std::copy_n(output.host, size * size, out);
    return elapsed.count();
}
