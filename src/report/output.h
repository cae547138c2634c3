#pragma once

#include <string>
#include <string_view>

#include "core/files.h"

namespace tutti {

/// A file, or standard output for an empty path or "-". The file is left alone until the first write.
class Output {
public:
    Output() = default;
    /// Throws InputError if `path` is the results file itself, or its journal.
    Output(std::string path, const std::string& results_path);

    void write(std::string_view text);

private:
    std::string path_;
    FileDescriptor file_;
};

}  // namespace tutti
