#include <cstdint>
#include <filesystem>

#include "core/files.h"
#include "core/hash.h"
#include "fuzz/targets.h"

namespace {

const tutti::detail::testing::FuzzTarget& target() {
    static const tutti::detail::testing::FuzzTarget chosen = tutti::detail::testing::TUTTI_FUZZ_TARGET();
    return chosen;
}

}  // namespace

/// Puts the seeds into the corpus folder, which is the first argument.
extern "C" int LLVMFuzzerInitialize(const int* count, char*** words) {
    if (*count < 2 || !std::filesystem::is_directory((*words)[1])) return 0;
    for (const std::string& seed : target().seeds) {
        tutti::detail::write_file(std::filesystem::path((*words)[1]) / tutti::detail::hash_of(seed), seed);
    }
    return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    target().accepts({reinterpret_cast<const char*>(data), size});
    return 0;
}
