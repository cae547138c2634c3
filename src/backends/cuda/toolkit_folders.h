#pragma once

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <string>
#include <vector>

namespace tutti::detail {

/// Where Toolkits are usually put side by side, the newest first.
inline std::vector<std::string> toolkit_folders() {
    std::vector<std::string> folders;
    std::error_code unreadable;
    for (const auto& entry : std::filesystem::directory_iterator("/usr/local", unreadable)) {
        if (entry.path().filename().string().starts_with("cuda")) folders.push_back(entry.path());
    }
    std::ranges::sort(folders, [](const std::string& a, const std::string& b) {
        return ::strverscmp(a.c_str(), b.c_str()) > 0;
    });
    for (const char* variable : {"CUDA_PATH", "CUDA_HOME"}) {
        if (const char* folder = std::getenv(variable)) folders.insert(folders.begin(), folder);
    }
    return folders;
}

}  // namespace tutti::detail
