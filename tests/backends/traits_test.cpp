#include "backends/traits.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <set>
#include <type_traits>

#include "job/languages.h"

namespace tutti::detail {
namespace {

static_assert(!std::is_default_constructible_v<LanguageTraits>,
              "a language must say whether it is host code");

TEST(Descriptors, NoNameOrExtensionIsClaimedTwice) {
    std::set<std::string> backends;
    for (const std::string& name : backend_names()) EXPECT_TRUE(backends.insert(name).second) << name;
    std::set<std::string> claimed;
    for (const LanguageTraits* traits : all_languages()) {
        EXPECT_TRUE(claimed.emplace(name_of(traits->language)).second) << traits->title;
        for (const std::string& extension : traits->extensions)
            EXPECT_TRUE(claimed.insert(extension).second) << extension;
    }
}

TEST(Descriptors, AreWhole) {
    EXPECT_EQ(std::ranges::count_if(all_backends(), &BackendTraits::is_cpu), 1);
    for (const BackendTraits& backend : all_backends()) {
        EXPECT_FALSE(backend.languages.empty()) << backend.title;
        EXPECT_EQ(generic_device(backend.backend).attributes.size(), generic_device().attributes.size())
            << backend.title;
        for (const LanguageTraits& traits : backend.languages) {
            EXPECT_TRUE(traits.is_host_code || !backend.is_cpu) << traits.title;
            EXPECT_TRUE(!traits.restructuring || !traits.extensions.empty()) << traits.title;
        }
    }
}

TEST(Descriptors, AnExtensionTellsTheLanguage) {
    EXPECT_EQ(language_of_file("a.c"), Language("c"));
    EXPECT_EQ(language_of_file("a.C"), Language("cpp"));
    EXPECT_EQ(language_of_file("a.CU"), Language("cuda"));
    EXPECT_EQ(language_of_file("a.F90"), Language("fortran"));
    EXPECT_EQ(language_of_file("a.txt"), std::nullopt);
}

TEST(Descriptors, AnUnknownLanguageIsNotTakenForHostCode) {
    EXPECT_THROW(is_host_code(Language("cobol")), InputError);
    EXPECT_EQ(find_backend("replay"), nullptr);
}

TEST(Descriptors, GiveTheListsInMessages) {
    EXPECT_EQ(backend_choices(), "cuda, hip, opencl or host");
    EXPECT_EQ(cpu_language_titles(), "C, C++ or Fortran");
    EXPECT_EQ(toolchain_matches(),
              "CUDA needs the same NVRTC or nvcc there, and HIP the same hiprtc, and OpenCL the same "
              "platform and device");
}

}  // namespace
}  // namespace tutti::detail
