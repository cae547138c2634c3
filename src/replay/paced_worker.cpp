#include "replay/paced_worker.h"

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <thread>

#include "core/process.h"

namespace tutti::detail {
namespace {

class PacedWorker final : public Worker {
public:
    PacedWorker(Rank rank, MachineFor machine_for, Outbox& outbox)
        : model_(rank, std::move(machine_for), timeline_, outbox), thread_([this, &outbox] {
              try {
                  work();
              } catch (const std::exception& error) {
                  outbox.to_coordinator(Fatal{error.what()});
              }
          }) {}

    ~PacedWorker() override {
        deliver(Stop{});
        thread_.join();
    }

    void deliver(ToWorker message) override {
        const std::lock_guard lock(mutex_);
        inbox_.push_back(std::move(message));
        arrived_.notify_one();
    }

private:
    std::deque<ToWorker> wait() {
        std::unique_lock lock(mutex_);
        const std::chrono::duration<double> rest(
            std::clamp(timeline_.next() - steady_seconds(), 0.0, 3600.0));
        arrived_.wait_for(lock, rest, [&] { return !inbox_.empty(); });
        return std::exchange(inbox_, {});
    }

    void work() {
        while (true) {
            std::deque<ToWorker> messages = wait();
            const double now = steady_seconds();
            while (timeline_.next() <= now) timeline_.run_next();
            timeline_.move_to(now);
            for (ToWorker& message : messages) {
                if (std::holds_alternative<Stop>(message)) return;
                model_.deliver(std::move(message));
            }
        }
    }

    std::mutex mutex_;
    std::condition_variable arrived_;
    std::deque<ToWorker> inbox_;
    Timeline timeline_;
    ModelWorker model_;
    std::thread thread_;
};

}  // namespace

std::unique_ptr<Worker> start_paced_worker(Rank rank, MachineFor machine_for, Outbox& outbox) {
    return std::make_unique<PacedWorker>(rank, std::move(machine_for), outbox);
}

}  // namespace tutti::detail
