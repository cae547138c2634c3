#ifdef TUTTI_HAS_CUDA

#include <gtest/gtest.h>

#include <bit>
#include <cmath>
#include <cstdlib>
#include <filesystem>

#include "backends/cuda/nvrtc_compiler.h"
#include "backends/gpu/elf_image.h"
#include "backends/gpu/stand_in_headers.h"
#include "program/source_job.h"
#include "support/scratch.h"

namespace tutti::detail::testing {
namespace {

constexpr const char* half_kernel = R"(
#include <cooperative_groups.h>
#include <cuda_fp16.h>
template <class T> __global__ void kernel(T* x, int n) {
#pragma unroll unroll
    for (int i = 0; i < n; ++i) x[i] = __hadd(x[i], x[0]);
    cooperative_groups::this_thread_block().sync();
#if mode > 1
    x[0] = x[1];
#endif
})";

Program half_program(std::int64_t unroll, std::int64_t mode) {
    Job job = source_job({{"main.c", half_kernel}});
    job.kernel.stages[0].function = {"kernel<__half>"};
    return program_of(job, {{"unroll", unroll}, {"mode", mode}});
}

bool has_precompiled_header(const std::string& folder) {
    for (const auto& entry : std::filesystem::recursive_directory_iterator(folder)) {
        if (entry.path().extension() == ".pch") return true;
    }
    return false;
}

TEST(Nvrtc, PrecompiledHeadersAndEqualKeysLeaveTheCubinAsItIs) {
    const std::optional<CompilerIdentity> identity = identify_compiler(Language("cuda"));
    if (!identity || identity->compiler < "NVRTC 12.9") GTEST_SKIP() << "needs NVRTC 12.9 or later";
    const auto plain = make_nvrtc_compiler("", PrecompiledHeaders::off);
    const Binary by_two = plain->compile(half_program(2, 0));
    ASSERT_EQ(by_two.message, "");
    EXPECT_EQ(by_two.entries, std::vector<std::string>{"_Z6kernelI6__halfEvPT_i"});

    const Scratch scratch;
    const std::string usual = std::filesystem::temp_directory_path();
    ::setenv("TMPDIR", scratch.path("").c_str(), 1);
    const auto fast = make_nvrtc_compiler("", PrecompiledHeaders::on);
    ::setenv("TMPDIR", usual.c_str(), 1);
    const Binary by_eight = fast->compile(half_program(8, 0));
    EXPECT_EQ(by_eight.message, "");
    EXPECT_TRUE(by_eight.image != by_two.image);
    EXPECT_TRUE(fast->compile(half_program(8, 0)).image == by_eight.image);
    EXPECT_EQ(half_program(2, 1).key, half_program(2, 0).key);
    EXPECT_TRUE(fast->compile(half_program(2, 1)).image == by_two.image);
    EXPECT_TRUE(has_precompiled_header(scratch.path("")));
}

TEST(Nvrtc, KernelsMayIncludeTheHeadersOfC) {
    if (!identify_compiler(Language("cuda"))) GTEST_SKIP() << "needs NVRTC";
    std::string text = "#include <cuda.h>\n#include <cuda_runtime.h>\n";
    for (const char* name : gpu::stand_in_headers({{"assert.h"}, {"limits.h"}, {"stdint.h"}}).names)
        text += std::string("#include <") + name + ">\n";
    text +=
        "__global__ void kernel(float* y, std::uint32_t n, int64_t m) {"
        "assert(n < INT_MAX); *y = n > UINT16_MAX ? std::sqrt(FLT_MAX) * M_PI : -INFINITY; }";
    EXPECT_EQ(make_nvrtc_compiler()->compile(program_of(source_job({{"main.c", text}}), {})).message, "");
}

TEST(Nvrtc, MathConstantsNeedNoHeaderAndEqualThoseOfC) {
    if (!identify_compiler(Language("cuda"))) GTEST_SKIP() << "needs NVRTC";
    const std::vector<double> expected{INFINITY, -INFINITY, HUGE_VAL,   HUGE_VALF, M_E,       M_LOG2E,
                                       M_LOG10E, M_LN2,     M_LN10,     M_PI,      M_PI_2,    M_PI_4,
                                       M_1_PI,   M_2_PI,    M_2_SQRTPI, M_SQRT2,   M_SQRT1_2, NAN};
    const std::string text =
        "__device__ double values[] = {INFINITY, -INFINITY, HUGE_VAL, HUGE_VALF, M_E, M_LOG2E, M_LOG10E, "
        "M_LN2, "
        "M_LN10, M_PI, M_PI_2, M_PI_4, M_1_PI, M_2_PI, M_2_SQRTPI, M_SQRT2, M_SQRT1_2, NAN};\n"
        "__global__ void kernel(float* y) { constexpr float low = -INFINITY; *y = low; }";
    const auto compiler = make_nvrtc_compiler();
    const Binary binary = compiler->compile(program_of(source_job({{"main.c", text}}), {}));
    ASSERT_EQ(binary.message, "");
    const gpu::ElfImage cubin(binary.image);
    const std::vector<std::uint32_t> words = cubin.words_of(cubin.variables().at("values"));
    ASSERT_EQ(words.size(), 2 * expected.size());
    for (std::size_t k = 0; k < expected.size(); ++k)
        EXPECT_EQ(words[2 * k] | std::uint64_t{words[2 * k + 1]} << 32,
                  std::bit_cast<std::uint64_t>(expected[k]))
            << k;

    for (const std::string own : {"const float M_PI = 3.14f;", "#define M_PI 3.14f"}) {
        const Job job =
            source_job({{"main.c", own + "\n__global__ void kernel(float* y) { *y = M_PI * M_E; }"}});
        EXPECT_EQ(compiler->compile(program_of(job, {})).message, "") << own;
    }
}

TEST(Nvrtc, OnlyTheSourcesOwnErrorsAreReusable) {
    if (!identify_compiler(Language("cuda"))) GTEST_SKIP() << "needs NVRTC";
    const auto compiler = make_nvrtc_compiler();
    const auto failure = [&](const std::string& text) {
        Binary binary = compiler->compile(program_of(source_job({{"main.c", text}}), {}));
        EXPECT_EQ(binary.status, Status::compile_error) << text;
        return binary;
    };
    EXPECT_TRUE(failure("\n__global__ void kernel() { oops; }").message.starts_with("main.c(2): error"));
    EXPECT_TRUE(failure("#error unsupported").reusable);
    EXPECT_TRUE(failure("__global__ void another() {}").reusable);
    EXPECT_TRUE(failure("__global__ void kernel(int* x) { __shared__ int s[99999]; s[*x] = 1; *x = s[0]; }")
                    .reusable);
    EXPECT_FALSE(failure("#include <cuda/missing>").reusable);
}

}  // namespace
}  // namespace tutti::detail::testing

#endif
