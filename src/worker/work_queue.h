#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>

#include "protocol/messages.h"

namespace tutti::detail {

/// Runs the action, and tells the coordinator of its warnings and of what it throws: a rank prints nothing.
void run_and_report(Outbox& outbox, const std::function<void()>& action);

/// One thread that runs pieces of work in order of arrival, urgent ones first.
class WorkQueue {
public:
    explicit WorkQueue(Outbox& outbox);

    void post(std::function<void()> work, bool urgent = false);
    std::stop_token stop_token() const { return thread_.get_stop_token(); }
    /// Waits for the piece in hand, and runs no other. Posting stays safe.
    void close();

private:
    void serve(const std::stop_token& stop);

    Outbox& outbox_;
    std::mutex mutex_;
    std::condition_variable_any posted_;
    std::deque<std::function<void()>> urgent_;
    std::deque<std::function<void()>> ordinary_;
    std::jthread thread_;
};

}  // namespace tutti::detail
