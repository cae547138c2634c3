#pragma once

#include <atomic>
#include <cstdint>
#include <string>
#include <string_view>
#include <thread>

#include "core/files.h"

namespace tutti::detail {

/// Appends to a journal. A thread of its own syncs the file, so that the caller never waits for the disk.
class JournalWriter {
public:
    /// Opens an existing journal, and drops whatever follows its first `length` bytes.
    JournalWriter(std::string path, std::uint64_t length);

    /// After a failure, it may be called again with bytes that start the same.
    void write(std::string_view bytes);

private:
    void sync_until(const std::stop_token& stop);

    std::string path_;
    FileDescriptor file_;
    std::uint64_t length_;
    std::atomic<bool> unsynced_ = false;
    std::atomic<int> sync_error_ = 0;
    std::jthread syncer_;
};

}  // namespace tutti::detail
