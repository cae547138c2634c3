#pragma once

#include <string>

#include "core/files.h"

namespace tutti::detail {

/// The TMPDIR of one compile process. It is locked while in use, so that a later run can tell which ones a
/// killed job left behind.
class CompileScratch {
public:
    CompileScratch();
    CompileScratch(const CompileScratch&) = delete;
    CompileScratch& operator=(const CompileScratch&) = delete;
    ~CompileScratch();

    const std::string& path() const { return path_; }

    static void remove_abandoned();

private:
    std::string path_;
    FileDescriptor lock_;
};

}  // namespace tutti::detail
