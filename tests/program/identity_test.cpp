#include <gtest/gtest.h>

#include <tuple>

#include "program/prepare.h"
#include "program/source_job.h"

namespace tutti::detail::testing {
namespace {

std::size_t programs_of(const std::string& text, const std::string& name = "tile") {
    return programs_over(source_job({{"main.c", text}}), name);
}

TEST(Identity, AParameterThatReachesNoLiveTextCostsNoCompile) {
    for (const char* text : {
             "int x;",
             "int tiles; // tile\n/* tile */ char* s = \"tile\";",
             "auto r = R\"x(\" tile)x\"; int n = 1'0; // ' tile",
             "#if 0\nint x = tile;\n#endif",
             "#define TWICE (2 * tile)\nint x;",
             "#define F(tile) tile\nint x = F(1);",
             "#define A tile\n#undef A\nint x = A;",
             "#undef tile\nint tile;",
             "#ifndef tile\n#define tile 4\n#endif",
             "#ifdef __OPENCL_VERSION__\nint x = tile;\n#endif",
             "#if tile > 5 && __CUDA_ARCH__ >= 800\nint x = tile;\n#endif",
             "#include <cuda_fp16.h>\n#include \"tutti_prelude.h\"\nKERNEL void f() {}",
             "#define JOIN(a, b) a##b\nint JOIN(x, y);",
             "// a comment that goes on \\\n tile",
         }) {
        EXPECT_EQ(programs_of(text), 1) << text;
    }
}

TEST(Identity, ValuesThatPickTheSameBranchShareAProgram) {
    EXPECT_EQ(programs_of("#if tile >= 2\nint x;\n#endif"), 2);
    EXPECT_EQ(programs_of("#define MAX(a, b) ((a) > (b) ? (a) : (b))\n#if MAX(tile, 2) == 2\nint x;\n#endif"),
              2);
    EXPECT_EQ(programs_of("#if tile == 0\nint x;\n#elif tile % 2\nint y;\n#else\nint z;\n#endif"), 3);
}

TEST(Identity, DifferentProgramsNeverShareAKey) {
    for (const char* text : {
             "int x = tile;",
             "int x = ti\\\nle;",
             "#define A B\n#define B tile\nint x = A;",
             "#define JOIN(a, b) a##b\nint x = JOIN(ti, le);",
             "#define JOIN(a, b) a%:%:b\nint x = JOIN(ti, le);",
             "#define S(a) #a\n#define X(a) S(a)\nchar* s = X(tile);",
             "#ifdef UNKNOWN\nint x = tile;\n#endif",
             "#define A tile\n#ifdef UNKNOWN\n#undef A\n#endif\nint x = A;",
             "#if UNKNOWN > tile\nint x;\n#endif",
             "#if tile - 1u > 2\nint x;\n#endif",
             "#define A tile\n#pragma push_macro(\"A\")\n#undef A\n#pragma pop_macro(\"A\")\nint x = A;",
             "#include <some_library.h>",
             "#include UNKNOWN_HEADER",
             "#define CUB_THREADS tile\n#include <cub/cub.cuh>",
             "#pragma unroll tile\nfor (;;);",
             "#if 0\n#elifdef UNKNOWN\nint x = tile;\n#endif",
         }) {
        EXPECT_EQ(programs_of(text), 4) << text;
    }
    EXPECT_EQ(programs_of("#include <assert.h>", "NDEBUG"), 4);
    EXPECT_EQ(programs_of("#include <string.h>", "_FORTIFY_SOURCE"), 4);
}

TEST(Identity, AnErrorInAConditionIsNotTakenForFalse) {
    const Job job = source_job({{"main.c", "#if 4 / tile && 0\n#endif"}});
    EXPECT_NE(program_of(job, {{"tile", std::int64_t{0}}}).key,
              program_of(job, {{"tile", std::int64_t{1}}}).key);
}

TEST(Identity, OptionsAndFunctionNamesCount) {
    Job job = source_job({{"main.c", "int x = SIZE;"}});
    for (const char* option : {"--maxrregcount={tile}", "-DSIZE=tile", "-Xcompiler=-DSIZE=tile"}) {
        job.kernel.sources[0].options = {{option}};
        EXPECT_EQ(programs_over(job), 4) << option;
    }
    job.kernel.sources[0].options = {{"{'-G' if tile else ''}"}};
    EXPECT_EQ(programs_over(job), 2);
    job.kernel.sources[0].options = {};
    for (const char* function : {"kernel<{tile}>", "kernel<tile>"}) {
        job.kernel.stages[0].function = {function};
        EXPECT_EQ(programs_over(job), 4) << function;
    }
}

TEST(Identity, CoversHeadersTargetAndToolchain) {
    Job job = source_job({{"main.c", "#include \"a.h\""}, {"a.h", "int x;"}, {"unused.h", "int y;"}});
    const std::string key = program_of(job, {}).key;
    DeviceModel device = generic_device();
    EXPECT_NE(ProgramMaker(job).make(Role::kernel, {}, {}, device, "another").key, key);
    device.architecture = "sm_80";
    EXPECT_NE(ProgramMaker(job).make(Role::kernel, {}, {}, device, "toolchain").key, key);
    job.files["unused.h"] = "int z;";
    EXPECT_EQ(program_of(job, {}).key, key);
    job.files["a.h"] = "int z;";
    EXPECT_NE(program_of(job, {}).key, key);
}

TEST(Identity, FingerprintsAreThoseOfTheFirstRelease) {
    for (const auto& [language, files_hash] : {
             std::tuple{"cuda", "bceafa6f8817bed5fff5c236a0273684"},
             std::tuple{"opencl", "070bb659606b1f857a9d5f02958c1685"},
             std::tuple{"c", "0cbb45f9ca7fb1a7ec875e885edc6375"},
             std::tuple{"cpp", "0b00aaac8cea34b664c4bd00f54e1657"},
             std::tuple{"fortran", "e0f7a8130baed0e41b9d00dfea99b30b"},
             std::tuple{"cuda_host", "58f649d73ee32f08c86d1c29b8e92027"},
         }) {
        Job job = source_job({{"main.c",
                               "#include <cuda_fp16.h>\n#ifdef __CUDACC__\n#pragma unroll tile\n#endif\n"
                               "#ifndef __OPENCL_VERSION__\nx = scale + CU_FLAG;\n#endif\ny = tile;\n"}},
                             Language(language));
        job.parameters = {{"tile"}, {"scale"}, {"CU_FLAG"}};
        job.passing = {Passing::constant, Passing::constant, Passing::macro};
        const auto hashes = fingerprint(job);
        const std::string backend(name_of(backend_of(Language(language))));
        EXPECT_EQ(std::map(hashes.begin(), hashes.end()).at("the kernel's " + backend + " files"), files_hash)
            << language;
    }
}

TEST(Identity, FollowsHowAParameterIsPassed) {
    Job job = source_job({{"main.c", "int x = tile;"}});
    job.parameters = {{"tile"}, {"other"}};
    job.passing = {Passing::constant, Passing::constant};
    EXPECT_EQ(programs_over(job), 4);
    EXPECT_EQ(programs_over(job, "other"), 1);
    job.passing[0] = Passing::none;
    EXPECT_EQ(programs_over(job), 1);
}

TEST(Identity, WhatNoKeyCoversIsNotReusable) {
    EXPECT_TRUE(program_of(source_job({{"main.c", "#include <math.h>"}}), {}).reusable);
    EXPECT_FALSE(program_of(source_job({{"main.c", "#include <fftw3.h>"}}), {}).reusable);
    Job job = source_job({{"main.c", ""}}, Language("c"));
    job.kernel.sources[0].options = {{"libmine.a"}};
    EXPECT_FALSE(program_of(job, {}).reusable);
}

TEST(Settings, AreWrittenAsTheLanguageReadsThem) {
    const auto declares = [](Language language, const Value& value, const std::string& text) {
        return program_of(source_job({{"main.c", "p"}}, language), {{"p", value}})
            .source.starts_with("#define p " + text + "\n");
    };
    EXPECT_TRUE(declares(Language("cuda"), true, "1"));
    EXPECT_TRUE(declares(Language("cuda"), 2.0, "2.0"));
    EXPECT_TRUE(declares(Language("cuda"), 0.1 + 0.2, "0.30000000000000004"));
    EXPECT_TRUE(declares(Language("fortran"), 0.1, "0.1d0"));
    EXPECT_TRUE(declares(Language("fortran"), 1e-30, "1d-30"));
    EXPECT_TRUE(declares(Language("cuda"), std::string("a\n#error\rb"), "a #error b"));
    for (const char* value : {"a\\", "a\\ ", "a /* b", "R\"(b"}) {
        EXPECT_NE(program_of(source_job({{"main.c", "p"}}), {{"p", std::string(value)}}).fault, "") << value;
    }
}

TEST(Preamble, HoldsTheStandardHeadersThatNothingBeforeThemCanAlter) {
    const auto preamble = [](const std::string& text, const std::string& language = "cuda") {
        const Job job = source_job({{"main.c", text}}, Language(language));
        const Program program = program_of(job, {{"tile", std::int64_t{1}}});
        return program.source.substr(0, program.preamble_size);
    };
    EXPECT_EQ(
        preamble(
            "#include \"tutti_prelude.h\"\n#define N tile\n#include <mma.h>\nint x = N;\n#include <math.h>"),
        "#include <mma.h>\n");
    EXPECT_EQ(preamble("#include \"tutti_prelude.h\"\n#include <math.h>", "hip"), "#include <math.h>\n");
    EXPECT_EQ(preamble("#define __CUDA_NO_HALF_OPERATORS__\n#include <cuda_fp16.h>"), "");
    EXPECT_EQ(preamble("#ifdef UNKNOWN\n#include <cuda_fp16.h>\n#endif"), "");
    EXPECT_EQ(preamble("#undef assert\n#include <assert.h>"), "");
    EXPECT_EQ(preamble("namespace n {\n#include <cuda_fp16.h>\n}"), "");
}

TEST(Includes, ACycleWithoutGuardsIsAFault) {
    EXPECT_NE(program_of(source_job({{"main.c", "#include \"main.c\"\n#include \"main.c\""}}), {})
                  .fault.find("guard"),
              std::string::npos);
}

}  // namespace
}  // namespace tutti::detail::testing
