#include "program/prepare.h"

#include <gtest/gtest.h>

#include <algorithm>

#include "program/source_job.h"
#include "support/scratch.h"

namespace tutti::detail::testing {
namespace {

class Prepare : public ::testing::Test {
protected:
    Job prepare(const std::string& kernel = "file = 'k.c'", const std::string& rest = "",
                const std::string& folder = "job") const {
        const std::string text =
            "[kernel]\nfunction = 'k'\n" + kernel +
            "\n[[arguments]]\nname = 'y'\ntype = 'float32'\nsize = 4\naccess = 'read_write'\n" + rest +
            (rest.find("[parameters]") == std::string::npos ? "\n[parameters]\np = [1]" : "");
        return prepare_job(scratch.write(folder + "/job.toml", text));
    }

    static std::vector<std::string> files_of(const Job& job) {
        std::vector<std::string> names(job.files.size());
        std::ranges::transform(job.files, names.begin(), [](const auto& file) { return file.first; });
        return names;
    }

    /// The names of what differs, joined by commas.
    static std::string changes(const Job& before, const Job& after) {
        std::vector<std::pair<std::string, std::string>> changed;
        std::ranges::set_difference(fingerprint(after), fingerprint(before), std::back_inserter(changed));
        std::string names;
        for (const auto& entry : changed) names += (names.empty() ? "" : ", ") + entry.first;
        return names;
    }

    Scratch scratch;
};

using Names = std::vector<std::string>;

TEST_F(Prepare, BundlesWhatAnyConfigurationMayInclude) {
    scratch.write("job/k.c",
                  "#include \"sub/a.h\"\n#include <b.h>\n#if 0\n#include <c.h>\n#endif\n#include "
                  "<math.h>\n// #include \"no.h\"");
    scratch.write("job/sub/a.h", "#include \"../../common/d.h\"");
    for (const char* name :
         {"job/lib/b.h", "job/v1/c.h", "job/v2/c.h", "common/d.h", "job/no.h", "job/forced.h"})
        scratch.write(name, "");
    const Job job =
        prepare("file = 'k.c'\ninclude_paths = ['lib']\noptions = ['-I', 'v{v}', '-include', 'forced.h']",
                "[parameters]\nv = [1, 2]");
    EXPECT_EQ(files_of(job),
              (Names{"../common/d.h", "forced.h", "k.c", "lib/b.h", "sub/a.h", "v1/c.h", "v2/c.h"}));
    EXPECT_TRUE(program_of(job, {{"v", std::int64_t{1}}}).options.empty());
}

TEST_F(Prepare, BundlesHeadersThatMacrosName) {
    scratch.write("job/k.c",
                  "#define S(a) #a\n#define N(a) S(impl/tile_##a.h)\n#define M(a) N(a)\n#include "
                  "M(size)\n#include extra");
    for (const char* name : {"job/impl/tile_1.h", "job/impl/tile_2.h", "up.h", "job/best.h", "job/k.h5"})
        scratch.write(name, name);
    const Job job = prepare("file = 'k.c'", "[parameters]\nsize = [1, 2]\nextra = ['\"../up.h\"']");
    EXPECT_EQ(files_of(job), (Names{"../up.h", "impl/tile_1.h", "impl/tile_2.h", "k.c"}));
    const Program program =
        program_of(job, {{"size", std::int64_t{2}}, {"extra", std::string("\"../up.h\"")}});
    EXPECT_NE(program.source.find("job/impl/tile_2.h"), std::string::npos);
    EXPECT_TRUE(program.reusable);
}

TEST_F(Prepare, NamesTheLineOfABadFile) {
    const auto says = [&](const std::string& text, const std::string& kernel, const std::string& rest = "") {
        const std::string message = input_error_of([&] { prepare(kernel, rest); });
        EXPECT_NE(message.find(text), std::string::npos) << message;
    };
    says("job.toml:3: cannot read 'k.c': No such file", "file = 'k.c'");
    scratch.write("job/k.c", "");
    says("job.toml:4: the include path 'lib' is not a folder", "file = 'k.c'\ninclude_paths = ['lib']");
    says("job.toml:9: cannot read 'y.npy'", "file = 'k.c'", "file = 'y.npy'");
    scratch.write("job/y.npy", "text");
    says("y.npy: not a .npy file", "file = 'k.c'", "file = 'y.npy'");
    scratch.write("job/k.c", std::string("\xFF\xFEi\0n\0", 6));
    says("save it as UTF-8", "file = 'k.c'");
}

TEST_F(Prepare, FingerprintIgnoresWhatCannotChangeAResult) {
    scratch.write("job/k.c", "#include \"a.h\"\nint x;\n");
    scratch.write("job/a.h", "int y;\n");
    scratch.write("moved/k.c", "\xEF\xBB\xBF#include \"a.h\"\r\nint x;\r\n");
    scratch.write("moved/a.h", "int y;\r\n");
    const Job before =
        prepare("file = 'k.c'", "fill = '2*i'\n[constants]\nn = [1]\n[parameters]\ntile = [1]");
    const Job after = prepare(
        "# a comment\r\nfile  =  'k.c'",
        "fill = '2 * i'\n[constants]\nn = [1, 2]\n[parameters]\ntile = [1, 2]\n[search]\nmax_evaluations = 9",
        "moved");
    EXPECT_EQ(fingerprint(before), fingerprint(after));
}

TEST_F(Prepare, FingerprintNamesWhatChanged) {
    scratch.write("job/k.c", "#include \"sub/a.h\"");
    scratch.write("job/sub/a.h", "int y;");
    const Job before = prepare();
    EXPECT_EQ(changes(before, prepare("file = 'k.c'\noptions = ['-O3']")), "the kernel's host options");
    EXPECT_EQ(changes(before, prepare("file = 'k.c'", "fill = 1")), "argument y");
    EXPECT_EQ(changes(before, prepare("file = 'k.c'", "[verify]\nrtol = 0.1")), "verification");
    EXPECT_EQ(changes(before, prepare("file = 'k.c'", "[constants]\nn = 1")), "constant n");
    scratch.write("job/sub/a.h", "int z;");
    EXPECT_EQ(changes(before, prepare()), "header sub/a.h");
}

TEST_F(Prepare, AGeneratorRunsOnceForAConfigurationEvenAwayFromItsFolder) {
    const std::string kernel = "generator = ['sh', 'make.sh']\nlanguage = 'c'";
    scratch.write("job/make.sh", "echo >> " + scratch.path("calls") +
                                     "; [ $1 = tile=0 ] && { echo why >&2; exit 3; }; echo \"// $1\"");
    Job job = prepare(kernel, "[parameters]\ntile = [0, 1]");
    job.folder = scratch.path("not/here");
    const ProgramMaker maker(job);
    const auto make = [&](std::int64_t tile) {
        return maker.make(Role::kernel, {}, {{"tile", tile}}, generic_device(Backend("host")), "");
    };
    EXPECT_NE(make(1).source.find("// tile=1"), std::string::npos);
    EXPECT_EQ(make(1).key, make(1).key);
    EXPECT_EQ(make(0).fault, "the generator sh exited with code 3:\nwhy");
    EXPECT_EQ(read_file(scratch.path("calls")), "\n\n");
    scratch.write("job/make.sh", "true");
    EXPECT_EQ(changes(job, prepare(kernel, "[parameters]\ntile = [0, 1]")), "generator make.sh");
}

TEST_F(Prepare, AGeneratorThatNeverEndsIsAFault) {
    const auto fault_of = [&](const std::string& command, double seconds) {
        Job job = prepare("language = 'c'\ngenerator = " + command);
        job.measure.compile_timeout = seconds;
        return program_of(job, {}).fault;
    };
    EXPECT_EQ(fault_of("['yes']", 100), "the generator yes printed over 16 MB");
    EXPECT_EQ(fault_of("['sleep', '100']", 0.1), "the generator sleep ran over compile_timeout, 0.1 s");
    EXPECT_NE(fault_of("['no-such-command']", 100).find("could not be started"), std::string::npos);
}

}  // namespace
}  // namespace tutti::detail::testing
