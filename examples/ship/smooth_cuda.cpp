// Launches the tuned kernel on the application's own stream, checks it, and times it in a graph.
#include <cuda_runtime.h>
#include <tutti/runtime.h>

#include <algorithm>
#include <cstdio>
#include <stdexcept>
#include <vector>

namespace {

constexpr int n = 1 << 25;

void check(cudaError_t status) {
    if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

template <class Launch>
float median_ms(cudaStream_t stream, const Launch& launch) {
    constexpr int launches = 100;
    cudaGraph_t graph = nullptr;
    cudaGraphExec_t replay = nullptr;
    check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    for (int k = 0; k < launches; ++k) launch();
    check(cudaStreamEndCapture(stream, &graph));
    check(cudaGraphInstantiate(&replay, graph, 0));

    cudaEvent_t start = nullptr;
    cudaEvent_t stop = nullptr;
    check(cudaEventCreate(&start));
    check(cudaEventCreate(&stop));
    std::vector<float> times(15);
    for (float& time : times) {
        check(cudaEventRecord(start, stream));
        check(cudaGraphLaunch(replay, stream));
        check(cudaEventRecord(stop, stream));
        check(cudaEventSynchronize(stop));
        check(cudaEventElapsedTime(&time, start, stop));
    }
    std::sort(times.begin(), times.end());
    return times[times.size() / 2] / launches;
}

int run(const char* path) {
    std::vector<float> host(n + 2);
    for (int i = 0; i < n + 2; ++i) host[i] = static_cast<float>(i % 1000);
    float* x = nullptr;
    float* y = nullptr;
    cudaStream_t stream = nullptr;
    check(cudaMalloc(&x, (n + 2) * sizeof(float)));
    check(cudaMalloc(&y, n * sizeof(float)));
    check(cudaMemcpy(x, host.data(), (n + 2) * sizeof(float), cudaMemcpyHostToDevice));
    check(cudaStreamCreate(&stream));

    const auto kernel = tutti::runtime::Bundle::open(path).kernel("cuda", stream, {{"n", n}});
    const auto launch = [&] { kernel.launch(stream, {{"y", y, n}, {"x", x, n + 2}, {"gain", 2.0}}); };
    launch();

    std::vector<float> result(n);
    check(cudaMemcpy(result.data(), y, n * sizeof(float), cudaMemcpyDeviceToHost));
    int wrong = 0;
    for (int i = 0; i < n; ++i) wrong += result[i] != 2 * (host[i] + host[i + 1] + host[i + 2]);
    std::printf("%s\nwrong values: %d\n", kernel.choice().description, wrong);
    std::printf("tuned: %.5f ms\nhere: %.5f ms\n", kernel.choice().tuned_ms, median_ms(stream, launch));
    return wrong != 0;
}

}  // namespace

int main(int count, char** words) {
    try {
        return run(count > 1 ? words[1] : "smooth.bundle");
    } catch (const std::exception& error) {
        std::fprintf(stderr, "%s\n", error.what());
        return 1;
    }
}
