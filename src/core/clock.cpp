#include "core/clock.h"

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <thread>

namespace tutti::detail {
namespace {

constexpr std::chrono::milliseconds clock_tick{100};
/// Well above what a busy machine delays a waking thread by.
constexpr double shortest_suspension = 0.6;

struct ClockState {
    std::mutex mutex;
    int tickers = 0;
    double last_reading = 0;
    double suspended = 0;
};

/// Whether a process is stopped is a fact of the whole process.
ClockState clock_state;

void count_tickers(int change) {
    steady_seconds();
    const std::lock_guard lock(clock_state.mutex);
    clock_state.tickers += change;
}

class Ticker {
public:
    Ticker() : thread_(tick) { count_tickers(1); }
    Ticker(const Ticker&) = delete;
    Ticker& operator=(const Ticker&) = delete;
    ~Ticker() { count_tickers(-1); }

private:
    static void tick(const std::stop_token& stop) {
        std::mutex mutex;
        std::condition_variable_any alarm;
        std::unique_lock lock(mutex);
        while (!alarm.wait_for(lock, stop, clock_tick, [&] { return stop.stop_requested(); }))
            steady_seconds();
    }

    std::jthread thread_;
};

}  // namespace

double steady_seconds() {
    const std::lock_guard lock(clock_state.mutex);
    const std::chrono::duration<double> now = std::chrono::steady_clock::now().time_since_epoch();
    const double gap = now.count() - clock_state.last_reading;
    if (clock_state.tickers > 0 && gap > shortest_suspension)
        clock_state.suspended += gap - std::chrono::duration<double>(clock_tick).count();
    clock_state.last_reading = now.count();
    return now.count() - clock_state.suspended;
}

double seconds_suspended() {
    steady_seconds();
    const std::lock_guard lock(clock_state.mutex);
    return clock_state.suspended;
}

SuspensionWatch::SuspensionWatch() {
    static std::mutex mutex;
    static std::weak_ptr<void> shared;
    const std::lock_guard lock(mutex);
    ticker_ = shared.lock();
    if (!ticker_) shared = ticker_ = std::make_shared<Ticker>();
}

}  // namespace tutti::detail
