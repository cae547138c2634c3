#include "backends/application_tools.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <set>
#include <sstream>

#include "core/hash.h"
#include "core/process.h"
#include "job/document.h"

namespace tutti::detail {
namespace {

constexpr std::array known_compilers{"cc",      "c++",      "gcc",    "g++",     "gfortran", "clang",
                                     "clang++", "flang",    "nvcc",   "nvc",     "nvc++",    "nvfortran",
                                     "hipcc",   "amdclang", "icx",    "icpx",    "ifx",      "mpicc",
                                     "mpicxx",  "mpic++",   "mpif90", "mpifort", "ftn",      "rustc"};

struct UsualCompiler {
    const char* extension;
    const char* variable;
    const char* program;
};

/// What make and CMake take when nothing is said.
constexpr std::array usual_compilers{
    UsualCompiler{".c", "CC", "cc"},         UsualCompiler{".cpp", "CXX", "c++"},
    UsualCompiler{".cc", "CXX", "c++"},      UsualCompiler{".cxx", "CXX", "c++"},
    UsualCompiler{".f90", "FC", "gfortran"}, UsualCompiler{".F90", "FC", "gfortran"},
    UsualCompiler{".f", "FC", "gfortran"},   UsualCompiler{".cu", "CUDACXX", "nvcc"}};

constexpr std::array build_variables{"CC",
                                     "CXX",
                                     "FC",
                                     "CUDACXX",
                                     "CFLAGS",
                                     "CXXFLAGS",
                                     "FFLAGS",
                                     "CPPFLAGS",
                                     "CUDAFLAGS",
                                     "LDFLAGS",
                                     "LDLIBS",
                                     "CPATH",
                                     "LIBRARY_PATH",
                                     "C_INCLUDE_PATH",
                                     "CPLUS_INCLUDE_PATH",
                                     "PKG_CONFIG_PATH",
                                     "CMAKE_PREFIX_PATH",
                                     "NVCC_PREPEND_FLAGS",
                                     "NVCC_APPEND_FLAGS"};

std::string build_variable(const char* name) {
    const char* value = std::getenv(name);
    return value == nullptr ? "" : value;
}

/// Also one with a version, such as gcc-13.
bool names_a_compiler(const std::string& word) {
    const std::size_t dash = word.find('-');
    if (dash != std::string::npos && word.find_first_not_of("0123456789", dash + 1) != std::string::npos)
        return false;
    return std::ranges::count(known_compilers, word.substr(0, dash)) > 0;
}

void add_mentioned_compilers(std::string text, std::set<std::string>& compilers) {
    const auto parts_words = [](unsigned char letter) {
        return std::isalnum(letter) == 0 && letter != '+' && letter != '-' && letter != '_' && letter != '.';
    };
    std::ranges::replace_if(text, parts_words, ' ');
    std::istringstream words(text);
    for (std::string word; words >> word;) {
        if (names_a_compiler(word)) compilers.insert(word);
    }
}

bool is_build_script(const std::filesystem::path& path) {
    const std::string name = path.filename();
    return name.find("akefile") != std::string::npos || name == "CMakeLists.txt" || name.ends_with(".mk") ||
           name.ends_with(".make") || name.ends_with(".sh");
}

std::set<std::string> compilers_of(const Job& job, const Application& application) {
    std::set<std::string> compilers;
    for (const CommandTemplate& command : application.build) {
        for (const Expression& word : command) add_mentioned_compilers(word.text, compilers);
    }
    for (const auto& variable : application.build_environment)
        add_mentioned_compilers(variable.second.text, compilers);
    for (const Parameter& parameter : job.parameters) {
        for (const Value& value : parameter.values) {
            if (const auto* text = std::get_if<std::string>(&value))
                add_mentioned_compilers(*text, compilers);
        }
    }
    for (const auto& [name, entry] : application.files) {
        if (is_build_script(name)) add_mentioned_compilers(entry.bytes, compilers);
        for (const UsualCompiler& usual : usual_compilers) {
            if (!name.ends_with(usual.extension)) continue;
            const std::string chosen = build_variable(usual.variable);
            compilers.insert(chosen.empty() ? usual.program : chosen.substr(chosen.rfind(' ') + 1));
        }
    }
    return compilers;
}

/// The first line of --version that has a version's dot. Empty if the compiler is not here.
std::string compiler_release(const std::string& compiler) {
    constexpr double patience_seconds = 60;
    const CommandResult result =
        run_command({.command = {compiler, "--version"}, .environment = {{"LC_ALL", "C"}}}, patience_seconds);
    std::istringstream lines(result.succeeded ? result.output : "");
    for (std::string line; std::getline(lines, line);) {
        if (line.find('.') != std::string::npos) return line;
    }
    return "";
}

/// What -march=native depends on.
void add_processor(Hasher& details) {
    std::ifstream facts("/proc/cpuinfo");
    for (std::string line; std::getline(facts, line) && !line.empty();) {
        for (const char* field : {"model name", "flags", "Features", "CPU implementer", "CPU part"}) {
            if (line.starts_with(field)) details.add(line);
        }
    }
}

}  // namespace

CompilerIdentity identify_build_tools(const Job& job) {
    const Application& application = job.application.value();
    if (application.build.empty()) return {"no build", "no build"};
    std::vector<std::string> releases;
    for (const std::string& compiler : compilers_of(job, application)) {
        if (std::string release = compiler_release(compiler); !release.empty())
            releases.push_back(std::move(release));
    }
    Hasher details;
    add_processor(details);
    for (const char* name : build_variables) details.add(build_variable(name));
    const std::string compilers = releases.empty() ? "the job's build" : join(releases, "; ");
    return {compilers, "build " + details.add(compilers).digest()};
}

}  // namespace tutti::detail
