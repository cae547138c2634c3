#pragma once

#include <string>

#include "core/files.h"
#include "store/result_paths.h"

namespace tutti::detail {

/// The right to write one set of results: an fcntl lock, which NFS honours and which dies with its holder.
class WriterLock {
public:
    /// Throws InputError if another writer keeps the lock, or if the folder cannot be written.
    explicit WriterLock(const ResultPaths& paths);
    WriterLock(const WriterLock&) = delete;
    WriterLock& operator=(const WriterLock&) = delete;
    ~WriterLock();

    /// Asks without locking, so it never turns a writer away.
    static bool is_held(const ResultPaths& paths);

private:
    bool try_lock(const ResultPaths& paths);

    std::string path_;
    FileDescriptor file_;
};

}  // namespace tutti::detail
