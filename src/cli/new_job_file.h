#pragma once

#include <filesystem>
#include <string>

#include "core/error.h"
#include "core/files.h"

namespace tutti::detail {

/// Job files are edited by hand, so one is replaced only on request.
inline void write_new_job_file(const std::string& path, const std::string& text, bool overwrite) {
    std::error_code ignored;
    if (!overwrite && std::filesystem::exists(path, ignored)) {
        fail_at({path}, "exists already; name another file with -o, or give --overwrite");
    }
    if (!std::filesystem::is_directory(std::filesystem::absolute(path).parent_path(), ignored)) {
        fail_at({path}, "its folder does not exist");
    }
    write_file(path, text);
}

}  // namespace tutti::detail
