#include "worker/compiling/memory_limit.h"

#include <filesystem>
#include <fstream>

namespace tutti::detail {

MemoryLimit memory_limit(const std::string& membership_file, const std::string& mount_point) {
    // Version 1 writes a number near 2^63 for no limit, and version 2 writes "max".
    constexpr std::uint64_t unlimited = std::uint64_t{1} << 60;
    MemoryLimit tightest;
    std::ifstream membership(membership_file);
    for (std::string number, controllers, path; std::getline(membership, number, ':') &&
                                                std::getline(membership, controllers, ':') &&
                                                std::getline(membership, path);) {
        const bool is_version_2 = controllers.empty();
        if (!is_version_2 && ("," + controllers + ",").find(",memory,") == std::string::npos) continue;
        const std::filesystem::path root = std::filesystem::path(mount_point) / controllers;
        for (std::filesystem::path group = path;; group = group.parent_path()) {
            std::ifstream file(root / group.relative_path() /
                               (is_version_2 ? "memory.max" : "memory.limit_in_bytes"));
            std::uint64_t bytes = 0;
            // Of equal limits the outer one wins, since more ranks share it.
            if (file >> bytes && bytes < unlimited && (tightest.bytes == 0 || bytes <= tightest.bytes))
                tightest = {bytes, group};
            if (!group.has_relative_path()) break;
        }
    }
    return tightest;
}

}  // namespace tutti::detail
