// The speed of expressions: those that fill and check arrays, and one as in a launch's geometry.

#include <benchmark/benchmark.h>

#include <vector>

#include "expr/expression.h"

namespace {

void elements(benchmark::State& state, const char* text) {
    constexpr std::size_t size = 1 << 18;
    const std::vector<float> x(size, 0.5F);
    std::vector<float> out(size);
    tutti::detail::Scope scope;
    scope.add({{"n", std::int64_t{512}}, {"k", std::int64_t{64}}});
    scope.arrays["x"] = {tutti::detail::ElementType::float32, x.data(), size};
    while (state.KeepRunning())
        tutti::detail::evaluate_elements({text}, scope, tutti::detail::ElementType::float32, out.data(),
                                         size);
    state.SetItemsProcessed(state.iterations() * static_cast<std::int64_t>(size));
}
BENCHMARK_CAPTURE(elements, scale, "3 * x[i]");
BENCHMARK_CAPTURE(elements, hash, "i * 2654435761 % 2**32");
BENCHMARK_CAPTURE(elements, guarded, "x[i - 1] if i % n > 0 else 0");
BENCHMARK_CAPTURE(elements, dot_of_64, "sum(x[i // n * k + j] * x[j * n + i % n] for j in range(k))");

void single(benchmark::State& state) {
    tutti::detail::Scope scope;
    scope.add({{"block_size_x", std::int64_t{32}}, {"tile_x", std::int64_t{4}}});
    while (state.KeepRunning())
        benchmark::DoNotOptimize(tutti::detail::evaluate_integer({"block_size_x * tile_x"}, scope));
}
BENCHMARK(single);

}  // namespace

BENCHMARK_MAIN();
