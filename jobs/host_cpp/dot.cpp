#include <array>
#include <numeric>

// Several running sums hide the latency of an addition, and let the compiler use vectors.
void dot(double* result, const double* a, const double* b, int count) {
    std::array<double, width> sums{};
    int i = 0;
    for (; i + width <= count; i += width) {
        for (int k = 0; k < width; ++k) sums[k] += a[i + k] * b[i + k];
    }
    *result = std::inner_product(a + i, a + count, b + i, std::accumulate(sums.begin(), sums.end(), 0.0));
}
