#pragma once

#include <cstdlib>
#include <filesystem>
#include <string>

#include "core/error.h"
#include "core/files.h"

namespace tutti::detail::testing {

/// A folder that lasts as long as one test.
class Scratch {
public:
    std::string path(const std::string& name) const { return folder_.path() + "/" + name; }
    std::string write(const std::string& name, const std::string& content) const {
        std::filesystem::create_directories(std::filesystem::path(path(name)).parent_path());
        write_file(path(name), content);
        return path(name);
    }

private:
    TemporaryFolder folder_;
};

/// The message of the InputError that `action` throws; empty if it throws none.
template <class Action>
std::string input_error_of(Action&& action) {
    try {
        action();
    } catch (const InputError& error) {
        return error.what();
    }
    return "";
}

/// A file of the public data kept beside the checkout; empty if it is absent.
inline std::string public_data(const std::string& name) {
    const std::string path = std::string(TUTTI_SOURCE_DIR) + "/../shared/" + name;
    return std::filesystem::exists(path) ? path : "";
}

}  // namespace tutti::detail::testing
