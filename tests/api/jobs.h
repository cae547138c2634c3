#pragma once

#include <gtest/gtest.h>
#include <tutti/tutti.h>

#include <cstdlib>
#include <filesystem>
#include <string>
#include <vector>

namespace tutti::test {

/// y = 2x, right for p = 1 and 2, wrong for 3, and a crash for 4. Its header is in memory too.
inline Job doubling_job() {
    Job job;
    job.add_file("inc/factor.h", "#define FACTOR (p == 3 ? 3 : 2)\n");
    job.add_file("k.c",
                 "#include <factor.h>\n#include <stdlib.h>\n"
                 "void k(const float *x, float *y) {\n"
                 "    if (p == 4) abort();\n"
                 "    for (int i = 0; i < 4; ++i) y[i] = FACTOR * x[i];\n"
                 "}\n");
    job.set("kernel", Table{{"file", "k.c"}, {"function", "k"}, {"include_paths", "inc"}});
    job.set("parameters.p", {1, 2, 3, 4}).set("measure.samples", 2).set("metrics.twice", "2 * p");
    job.add_array("x", Array::of(std::vector<float>{1, 2, 3, 4}));
    job.append("arguments", {{"name", "y"}, {"type", "float32"}, {"size", 4}, {"access", "write"}});
    return job.expect("y", Array::of(std::vector<float>{2, 4, 6, 8}));
}

template <class Work>
std::string refusal_of(const Work& work) {
    try {
        work();
    } catch (const InputError& error) {
        return error.what();
    }
    return "nothing was refused";
}

/// Gives each test a folder, which also holds the cache of compiled programs.
class Api : public ::testing::Test {
protected:
    Api() {
        std::string pattern = std::filesystem::temp_directory_path() / "tutti-api-XXXXXX";
        if (::mkdtemp(pattern.data()) == nullptr) throw std::runtime_error("no temporary folder");
        folder = pattern;
        ::setenv("XDG_CACHE_HOME", folder.c_str(), 1);
    }
    ~Api() override { std::filesystem::remove_all(folder); }

    std::filesystem::path folder;
};

}  // namespace tutti::test
