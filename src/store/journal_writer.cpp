#include "store/journal_writer.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <condition_variable>
#include <csignal>
#include <mutex>
#include <system_error>

#include "core/error.h"

namespace tutti::detail {
namespace {

/// A thread started meanwhile inherits the mask, so it never takes a signal that is meant for the job.
class SignalsBlocked {
public:
    SignalsBlocked() {
        sigset_t all;
        ::sigfillset(&all);
        ::pthread_sigmask(SIG_SETMASK, &all, &before_);
    }
    ~SignalsBlocked() { ::pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

private:
    sigset_t before_{};
};

}  // namespace

JournalWriter::JournalWriter(std::string path, std::uint64_t length)
    : path_(std::move(path)), file_(::open(path_.c_str(), O_WRONLY | O_CLOEXEC)), length_(length) {
    if (!file_ || ::ftruncate(file_.get(), static_cast<off_t>(length)) != 0) {
        fail_with_errno("cannot write " + path_);
    }
    const SignalsBlocked blocked;
    syncer_ = std::jthread([this](const std::stop_token& stop) { sync_until(stop); });
}

void JournalWriter::write(std::string_view bytes) {
    if (const int error = sync_error_.exchange(0)) {
        throw std::system_error(error, std::generic_category(), "cannot write " + path_);
    }
    if (bytes.empty()) return;
    if (::lseek(file_.get(), static_cast<off_t>(length_), SEEK_SET) < 0)
        fail_with_errno("cannot write " + path_);
    write_all(file_.get(), bytes, path_);
    length_ += bytes.size();
    unsynced_ = true;
}

void JournalWriter::sync_until(const std::stop_token& stop) {
    std::mutex mutex;
    std::condition_variable_any alarm;
    std::unique_lock lock(mutex);
    for (bool last = false; !last;) {
        last = alarm.wait_for(lock, stop, std::chrono::seconds(1), [&] { return stop.stop_requested(); });
        if (unsynced_.exchange(false) && ::fdatasync(file_.get()) != 0) sync_error_ = errno;
    }
}

}  // namespace tutti::detail
