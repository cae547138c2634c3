#include "worker/work_queue.h"

#include "worker/interrupted.h"

namespace tutti::detail {

void run_and_report(Outbox& outbox, const std::function<void()>& action) {
    const WarningScope warnings(
        [&](std::string_view message) { outbox.to_coordinator(Warning{std::string(message)}); });
    try {
        action();
    } catch (const Interrupted&) {
        return;
    } catch (const InputError& error) {
        outbox.to_coordinator(Fatal{error.what(), Ending::refused});
    } catch (const std::exception& error) {
        outbox.to_coordinator(Fatal{error.what(), Ending::failed});
    }
}

WorkQueue::WorkQueue(Outbox& outbox)
    : outbox_(outbox), thread_([this](const std::stop_token& stop) { serve(stop); }) {}

void WorkQueue::post(std::function<void()> work, bool urgent) {
    const std::lock_guard lock(mutex_);
    (urgent ? urgent_ : ordinary_).push_back(std::move(work));
    posted_.notify_one();
}

void WorkQueue::close() {
    thread_.request_stop();
    if (thread_.joinable()) thread_.join();
}

void WorkQueue::serve(const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    while (posted_.wait(lock, stop, [&] { return !urgent_.empty() || !ordinary_.empty(); }) &&
           !stop.stop_requested()) {
        auto& queue = urgent_.empty() ? ordinary_ : urgent_;
        const std::function<void()> work = std::move(queue.front());
        queue.pop_front();
        lock.unlock();
        run_and_report(outbox_, work);
        lock.lock();
    }
}

}  // namespace tutti::detail
